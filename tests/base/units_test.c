#include "base/units.h"

#include "support/unit.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define assert_shows(quantity, expected) assert_string_equal((quantity).text, expected)

typedef bool parser(const char *text, int64_t *value);

static int64_t parsed(parser *parse, const char *text)
{
    int64_t value;
    return parse(text, &value) ? value : -1;
}

TEST(counts_are_grouped_in_threes)
{
    assert_shows(format_count(0), "0");
    assert_shows(format_count(-999), "-999");
    assert_shows(format_count(1000), "1,000");
    assert_shows(format_count(INT64_MIN), "-9,223,372,036,854,775,808");
}

TEST(rounding_up_moves_to_the_next_unit)
{
    assert_shows(format_duration(0), "0 s");
    assert_shows(format_duration(2.5), "2.50 ns");
    assert_shows(format_duration(999), "999 ns");
    assert_shows(format_duration(999.6e3), "1.00 ms");
    assert_shows(format_duration(9.996e6), "10.0 ms");
    assert_shows(format_duration(-99.96e9), "-100 s");
    assert_shows(format_size(1536), "1.50 KB");
    assert_shows(format_rate(250), "250 Hz");
    assert_shows(format_rate(999.7), "1 kHz");
    assert_shows(format_rate(19729), "19.73 kHz");
}

TEST(a_share_is_never_nan_or_minus_zero)
{
    assert_shows(format_share(1, 8), "12.5%");
    assert_shows(format_share(-1, 8), "-12.5%");
    assert_shows(format_share(1, 0), "0.0%");
    assert_shows(format_share(-1, 1e6), "0.0%");
    assert_shows(format_share(0, -5), "0.0%");
}

TEST(a_printed_duration_reads_back_within_half_a_percent)
{
    struct rng rng = {1};
    for (int round = 0; round < 20000; round++) {
        int64_t ns = (int64_t)(rng_next(&rng) >> (2 + rng_below(&rng, 62)));
        struct quantity shown = format_duration((double)ns);
        char *space = strchr(shown.text, ' ');
        memmove(space, space + 1, strlen(space));
        assert_in_range(llabs(parsed(parse_duration, shown.text) - ns), 0, ns / 199);
    }
}

TEST(quantities_take_units)
{
    assert_int_equal(parsed(parse_duration, "1.5"), 1500 * NS_PER_MS);
    assert_int_equal(parsed(parse_duration, ".5ms"), 500000);
    assert_int_equal(parsed(parse_duration, "2m"), 120 * NS_PER_SECOND);
    assert_int_equal(parsed(parse_size, "16k"), 16384);
    assert_int_equal(parsed(parse_size, "1MB"), 1 << 20);
    assert_int_equal(parsed(parse_rate, "2.5kHz"), 2500);
}

TEST(what_is_no_quantity_is_refused)
{
    parser *const parsers[] = {parse_duration, parse_size, parse_rate, parse_count};
    const char *const texts[] = {"",     ".",     "-1",  "+1",  " 1", "1 ", "1e3",
                                 "0x10", "1.2.3", "nan", "inf", "1x", "k",  "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(parsers); i++)
        for (size_t j = 0; j < COUNT_OF(texts); j++)
            assert_int_equal(parsed(parsers[i], texts[j]), -1);
    assert_int_equal(parsed(parse_count, "1.0"), -1);
}

TEST(every_count_is_read_exactly)
{
    struct rng rng = {2};
    for (int round = 0; round < 5000; round++) {
        int64_t count = (int64_t)(rng_next(&rng) >> (1 + rng_below(&rng, 63)));
        AUTO_FREE char *text = string_format("%" PRId64, count);
        assert_int_equal(parsed(parse_count, text), count);
    }
    assert_int_equal(parsed(parse_count, "9223372036854775807"), INT64_MAX);
    assert_int_equal(parsed(parse_count, "9223372036854775808"), -1);
}

TEST(arithmetic_stops_at_the_limits)
{
    assert_int_equal(add_saturating(-2, 5), 3);
    assert_int_equal(add_saturating(INT64_MAX, 1), INT64_MAX);
    assert_int_equal(add_saturating(-INT64_MAX, -2), -INT64_MAX);
    assert_int_equal(add_saturating(-INT64_MAX, -1), -INT64_MAX);
    assert_int_equal(round_saturating(2.5), 3);
    assert_int_equal(round_saturating(0x1p63), INT64_MAX);
    assert_int_equal(round_saturating(-INFINITY), -INT64_MAX);
    assert_int_equal(round_saturating(NAN), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_grouped_in_threes),
        cmocka_unit_test(rounding_up_moves_to_the_next_unit),
        cmocka_unit_test(a_share_is_never_nan_or_minus_zero),
        cmocka_unit_test(a_printed_duration_reads_back_within_half_a_percent),
        cmocka_unit_test(quantities_take_units),
        cmocka_unit_test(what_is_no_quantity_is_refused),
        cmocka_unit_test(every_count_is_read_exactly),
        cmocka_unit_test(arithmetic_stops_at_the_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
