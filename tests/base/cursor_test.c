#include "base/cursor.h"

#include "support/unit.h"

#include <stdlib.h>

#define OVER(literal) ((struct cursor){.bytes = {(const uint8_t *)(literal), sizeof(literal) - 1}})

TEST(integers_follow_the_byte_order)
{
    struct cursor little = OVER("\x01\x02\x03\x04\x05\x06\x07\x01\x02\x03\x04\x05\x06\x07\xf8");
    struct cursor big = little;
    big.big_endian = true;
    assert_int_equal(cursor_u8(&little), 0x01);
    assert_int_equal(cursor_u16(&little), 0x0302);
    assert_int_equal(cursor_u32(&little), 0x07060504);
    assert_int_equal(cursor_u64(&little), 0xf807060504030201);
    assert_int_equal(cursor_uint(&big, 3), 0x010203);
    assert_int_equal(cursor_u32(&big), 0x04050607);
    assert_int_equal(cursor_u64(&big), 0x01020304050607f8);
    assert_false(little.failed || big.failed);
}

TEST(failure_is_sticky_and_yields_zeros)
{
    struct cursor in = OVER("\x01\x02\x03");
    assert_int_equal(cursor_u32(&in), 0);
    assert_int_equal(cursor_u8(&in), 0);
    assert_int_equal(cursor_varint(&in), 0);
    assert_int_equal(cursor_left(&in), 0);
    assert_true(in.failed);
}

TEST(a_huge_length_does_not_wrap_around)
{
    struct cursor in = OVER("abc");
    cursor_skip(&in, 2);
    assert_int_equal(cursor_bytes(&in, UINT64_MAX).size, 0);
    assert_true(in.failed);
}

TEST(varints_of_every_width_come_back_and_fail_when_cut)
{
    struct rng rng = {1};
    for (int round = 0; round < 10000; round++) {
        uint64_t value = rng_next(&rng) >> rng_below(&rng, 64);
        uint8_t bytes[10];
        size_t size = 0;
        uint64_t rest = value;
        for (; rest >= 0x80; rest >>= 7)
            bytes[size++] = (uint8_t)(rest | 0x80);
        bytes[size++] = (uint8_t)rest;

        struct cursor whole = {.bytes = {bytes, size}}, cut = {.bytes = {bytes, size - 1}};
        assert_int_equal(cursor_varint(&whole), value);
        assert_int_equal(whole.at, size);
        assert_int_equal(cursor_varint(&cut), 0);
        assert_true(cut.failed && !whole.failed);
    }
}

TEST(a_varint_beyond_64_bits_is_a_failure)
{
    struct cursor one_bit_over = OVER("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02");
    struct cursor too_long = OVER("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x00");
    assert_int_equal(cursor_varint(&one_bit_over), 0);
    assert_int_equal(cursor_varint(&too_long), 0);
    assert_true(one_bit_over.failed && too_long.failed);
}

TEST(zigzag_reaches_both_limits)
{
    struct cursor in = OVER("\x00\x01\x02\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01"
                            "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01");
    const int64_t expected[] = {0, -1, 1, INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(cursor_zigzag(&in), expected[i]);
}

TEST(random_reads_stay_within_the_bytes)
{
    struct rng rng = {2};
    for (int round = 0; round < 2000; round++) {
        size_t size = 1 + rng_below(&rng, 40);
        AUTO_FREE uint8_t *bytes = NEW(uint8_t, size);
        for (size_t i = 0; i < size; i++)
            bytes[i] = (uint8_t)rng_next(&rng);
        struct cursor in = {.bytes = {bytes, size}};
        while (!in.failed) {
            cursor_skip(&in, cursor_varint(&in) % 4);
            cursor_uint(&in, rng_below(&rng, 9));
            assert_true(in.at <= size);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_follow_the_byte_order),
        cmocka_unit_test(failure_is_sticky_and_yields_zeros),
        cmocka_unit_test(a_huge_length_does_not_wrap_around),
        cmocka_unit_test(varints_of_every_width_come_back_and_fail_when_cut),
        cmocka_unit_test(a_varint_beyond_64_bits_is_a_failure),
        cmocka_unit_test(zigzag_reaches_both_limits),
        cmocka_unit_test(random_reads_stay_within_the_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
