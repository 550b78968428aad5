#include "profile/durations.h"
#include "support/unit.h"

static int rising(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

TEST(percentiles_are_within_one_percent_however_they_are_merged)
{
    static const size_t counts[] = {1, 2, 255, 256, 257, 600, 20000};
    uint64_t seed = 1;
    for (size_t round = 0; round < 3 * COUNT_OF(counts); round++) {
        CLEANUP(durations_deinit) struct durations most = {0};
        CLEANUP(durations_deinit) struct durations rest = {0};
        AUTO_VEC i64_vec all = {0};
        int64_t total = 0;
        for (size_t i = 0; i < counts[round / 3]; i++) {
            seed = seed * 6364136223846793005 + 1442695040888963407;
            int64_t ns = (int64_t)(seed >> (20 + (seed >> 32) % 44));
            durations_add(i % 3 <= round % 3 ? &most : &rest, ns);
            vec_push(&all, ns);
            total += ns;
        }
        durations_merge(&rest, &most);
        vec_sort(&all, rising);
        assert_int_equal(rest.count, all.count);
        assert_int_equal(rest.total_ns, total);
        assert_int_equal(rest.most_ns, vec_last(&all));
        for (unsigned percent = 1; percent <= 100; percent++) {
            int64_t exact = all.items[(all.count * percent + 99) / 100 - 1];
            int64_t margin = all.count <= 256 ? 0 : exact / 100;
            assert_in_range(durations_percentile(&rest, percent), exact - margin, exact + margin);
        }
    }
}

TEST(memory_does_not_grow_with_the_count)
{
    CLEANUP(durations_deinit) struct durations durations = {0};
    for (int64_t i = 0; i < 100000; i++)
        durations_add(&durations, i % 2 ? INT64_MAX : i);
    assert_in_range(durations.cells.count, 1, 64 * 64);
    assert_in_range(durations_percentile(&durations, 99), INT64_MAX / 100 * 99, INT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_are_within_one_percent_however_they_are_merged),
        cmocka_unit_test(memory_does_not_grow_with_the_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
