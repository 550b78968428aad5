#include "base/input.h"

#include "support/unit.h"

#include <unistd.h>

TEST(any_walk_of_peeks_and_skips_sees_the_file)
{
    static uint8_t contents[3 << 20];
    struct rng rng = {1};
    for (size_t i = 0; i < sizeof contents; i++)
        contents[i] = (uint8_t)rng_next(&rng);
    const char *path = scratch_file(contents, sizeof contents);

    for (int round = 0; round < 5; round++) {
        struct input input;
        assert_ok(input_open(&input, path));
        for (size_t at = 0; at < sizeof contents;) {
            size_t wanted = rng_below(&rng, UINT64_C(1) << rng_below(&rng, 21));
            struct bytes ahead = input_peek(&input, wanted);
            assert_in_range(ahead.size, MIN(wanted, sizeof contents - at), sizeof contents - at);
            assert_int_equal(memcmp(ahead.data, contents + at, ahead.size), 0);
            size_t step = rng_below(&rng, ahead.size + 1);
            input_skip(&input, step);
            at += step;
            assert_int_equal(input.offset, at);
        }
        assert_int_equal(input_peek(&input, 1).size, 0);
        assert_ok(input_close(&input));
    }
}

TEST(wanting_more_than_there_is_costs_nothing)
{
    struct input input;
    assert_ok(input_open(&input, scratch_file("abc", 3)));
    assert_int_equal(input_peek(&input, SIZE_MAX).size, 3);
    assert_ok(input_close(&input));
}

TEST(a_dash_is_standard_input)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], "piped", 5), 5);
    close(ends[1]);
    dup2(ends[0], STDIN_FILENO);

    struct input input;
    assert_ok(input_open(&input, "-"));
    struct bytes ahead = input_peek(&input, 100);
    assert_int_equal(ahead.size, 5);
    assert_memory_equal(ahead.data, "piped", 5);
    assert_ok(input_close(&input));
}

TEST(errors_name_the_file_and_the_cause)
{
    struct input input;
    assert_error(input_open(&input, "/no/such/file"), "/no/such/file: cannot open it: No such");
    assert_ok(input_open(&input, "/"));
    assert_int_equal(input_peek(&input, 1).size, 0);
    assert_error(input_close(&input), "/: cannot read it: Is a directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_walk_of_peeks_and_skips_sees_the_file),
        cmocka_unit_test(wanting_more_than_there_is_costs_nothing),
        cmocka_unit_test(a_dash_is_standard_input),
        cmocka_unit_test(errors_name_the_file_and_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
