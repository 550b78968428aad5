// Files whose checksums are right and whose contents are not.
#include "support/captures.h"
#include "support/profile_dump.h"
#include "support/unit.h"

#include <time.h>

enum { MOST_CPU_SECONDS = 20 }; // far above what any takes, far below what a quadratic cost would

static struct profile *read_promptly(const struct capture *capture)
{
    clock_t start = clock();
    struct profile *profile = capture_read(capture);
    assert_in_range(clock() - start, 0, MOST_CPU_SECONDS * CLOCKS_PER_SEC);
    return profile;
}

static void craft_cpu_metric(struct capture *capture)
{
    CRAFT_RECORD(capture, DWELL_BLOCK_METRICS, WITH_NUMBERS(1, 1),
                 WITH_TEXTS("cpu", "nanoseconds"));
}

TEST(undefined_ids_keep_their_cost_under_a_placeholder)
{
    AUTO_VEC struct capture capture = {0};
    craft_cpu_metric(&capture);
    CRAFT_VARINTS(&capture, DWELL_BLOCK_LOCATIONS, 1, /* module */ 9, 2 * 0x40, /* frame */ 9);
    CRAFT_VARINTS(&capture, DWELL_BLOCK_STACKS, 10, /* parent */ 5, 1, 0, /* location */ 9);
    CRAFT_VARINTS(&capture, DWELL_BLOCK_SAMPLES, DWELL_SAMPLE_VALUES, 10, 1, 1, 2 * 100, //
                  0, 11,                                                                 //
                  DWELL_SAMPLE_THREAD, /* stack */ 99, /* thread */ 9,                   //
                  DWELL_SAMPLE_VALUES, 10, 2, /* metrics */ 8, 2 * 3, 9, 2 * 4);
    CRAFT_VARINTS(&capture, DWELL_BLOCK_ARCS, 0, 2 * 1, /* callee */ 2 * 9, 55, 0);
    AUTO_PROFILE struct profile *read = capture_read(&capture);
    assert_stacks(read, "[lost] 2\n[lost];[lost]+0x40 2\n");
    assert_int_equal(total_cost(read, "cpu"), 300);
    assert_int_equal(total_cost(read, "[lost 8]"), 3);
    assert_int_equal(total_cost(read, "[lost 9]"), 4);
    assert_int_equal(read->arcs.items[0].calls, 55);
    assert_note(read, "uses ids that it never defines");
}

TEST(the_largest_ids_take_no_more_room_than_the_smallest)
{
    const uint64_t id = UINT64_MAX;
    AUTO_VEC struct capture capture = {0};
    CRAFT_RECORD(&capture, DWELL_BLOCK_THREADS, WITH_NUMBERS(id), WITH_TEXTS("t"));
    CRAFT_RECORD(&capture, DWELL_BLOCK_FUNCTIONS, WITH_NUMBERS(id), WITH_TEXTS("f"));
    CRAFT_RECORD(&capture, DWELL_BLOCK_FRAMES, WITH_NUMBERS(id, id));
    CRAFT_VARINTS(&capture, DWELL_BLOCK_LOCATIONS, id, 0, 0, id);
    CRAFT_VARINTS(&capture, DWELL_BLOCK_STACKS, id, 0, id);
    CRAFT_VARINTS(&capture, DWELL_BLOCK_SAMPLES, DWELL_SAMPLE_THREAD, id, id);
    AUTO_PROFILE struct profile *read = capture_read(&capture);
    assert_stacks(read, "f 1\n");
    assert_note(read, NULL);
}

TEST(vast_counts_spoil_only_their_block)
{
    const uint64_t vast = UINT64_MAX;
    AUTO_VEC struct capture capture = {0};
    CRAFT_VARINTS(&capture, DWELL_BLOCK_SAMPLES, DWELL_SAMPLE_VALUES, 1, vast, 1, 1);
    CRAFT_VARINTS(&capture, DWELL_BLOCK_SAMPLES, DWELL_SAMPLE_COUNT, 1, vast);
    CRAFT_VARINTS(&capture, DWELL_BLOCK_SAMPLES, DWELL_SAMPLE_CPU, 1, vast);
    CRAFT_VARINTS(&capture, DWELL_BLOCK_ARCS, 1, 2, 2, vast, 0);
    CRAFT_VARINTS(&capture, DWELL_BLOCK_EVENTS, DWELL_EVENT_SAMPLE, 0, 1, 1, vast, 2, 2);
    CRAFT_VARINTS(&capture, DWELL_BLOCK_NOTES, /* one text */ 1, vast, 'x');
    CRAFT_VARINTS(&capture, DWELL_BLOCK_SAMPLES, 0, 1);
    AUTO_PROFILE struct profile *read = read_promptly(&capture);
    assert_int_equal(count_samples(read), 1);
    assert_note(read, "6 blocks are missing or unreadable");
}

TEST(figures_that_cannot_be_added_up_are_refused)
{
    AUTO_VEC struct capture capture = {0};
    craft_cpu_metric(&capture);
    CRAFT_VARINTS(&capture, DWELL_BLOCK_SAMPLES, DWELL_SAMPLE_VALUES, 1, 1, 1, UINT64_MAX - 1, 0,
                  1);
    struct profile *read;
    assert_error(capture_try_read(&capture, (struct detail){0}, &read), "add up to more than 2^61");
}

TEST(a_row_cannot_be_its_own_ancestor)
{
    AUTO_VEC struct capture capture = {0};
    CRAFT_RECORD(&capture, DWELL_BLOCK_FUNCTIONS, WITH_NUMBERS(1), WITH_TEXTS("f"));
    CRAFT_RECORD(&capture, DWELL_BLOCK_FRAMES, WITH_NUMBERS(1, 1, 0, 0, /* inlined into */ 1));
    CRAFT_VARINTS(&capture, DWELL_BLOCK_LOCATIONS, 1, 0, 2, 1);
    CRAFT_VARINTS(&capture, DWELL_BLOCK_STACKS, 1, /* parent: 2 */ UINT64_MAX, 1, 1, 1);
    CRAFT_VARINTS(&capture, DWELL_BLOCK_SAMPLES, 0, 2);
    AUTO_PROFILE struct profile *read = read_promptly(&capture);
    assert_stacks(read, "[lost];0x1;0x1 1\n");
}

TEST(metrics_inlining_and_mappings_are_bounded)
{
    AUTO_VEC struct capture capture = {0};
    CRAFT_RECORD(&capture, DWELL_BLOCK_FUNCTIONS, WITH_NUMBERS(1), WITH_TEXTS("f"));
    for (uint64_t id = 1; id <= DWELL_MOST_MAPPINGS + 1; id++) {
        AUTO_FREE char *name = string_format("metric %u", (unsigned)id);
        CRAFT_RECORD(&capture, DWELL_BLOCK_METRICS, WITH_NUMBERS(id), WITH_TEXTS(name, "count"));
        CRAFT_VARINTS(&capture, DWELL_BLOCK_SAMPLES, DWELL_SAMPLE_VALUES, 1, 1, id, 2);
        CRAFT_RECORD(&capture, DWELL_BLOCK_FRAMES, WITH_NUMBERS(id, 1, 0, 0, id - 1));
        CRAFT_RECORD(&capture, DWELL_BLOCK_MAPPINGS, WITH_NUMBERS(1, 0, 16 * id, 16));
    }
    uint64_t unmapped = 16 * (DWELL_MOST_MAPPINGS + 1);
    CRAFT_VARINTS(&capture, DWELL_BLOCK_EVENTS, DWELL_EVENT_SAMPLE, 0, 1, 1, 1, 2 * unmapped);
    AUTO_PROFILE struct profile *read = read_promptly(&capture);
    assert_int_equal(read->metrics.count, 1 + DWELL_MOST_METRICS + 1);
    assert_int_equal(total_cost(read, "[lost]"), DWELL_MOST_MAPPINGS + 1 - DWELL_MOST_METRICS);
    assert_in_range(read->frames.count, DWELL_DEEPEST_INLINING, DWELL_DEEPEST_INLINING + 10);
    assert_stacks(read, "[lost] 4097\n[unknown] 1\n");
}

TEST(names_that_demangle_into_vast_ones_are_bounded)
{
    enum { FUNCTIONS = 400 };
    // Each parameter is a pair of the one before.
    const char *doubling = "1pIiiES_IS0_S0_ES_IS1_S1_ES_IS2_S2_ES_IS3_S3_ES_IS4_S4_ES_IS5_S5_E"
                           "S_IS6_S6_ES_IS7_S7_ES_IS8_S8_ES_IS9_S9_ES_ISA_SA_ES_ISB_SB_E";
    AUTO_VEC struct capture capture = {0};
    for (unsigned id = 1; id <= FUNCTIONS; id++) {
        AUTO_FREE char *symbol = string_format("_Z5f%04u%s", id, doubling);
        CRAFT_RECORD(&capture, DWELL_BLOCK_FUNCTIONS, WITH_NUMBERS(id), WITH_TEXTS(symbol));
    }
    AUTO_PROFILE struct profile *read = read_promptly(&capture);
    assert_int_equal(read->functions.count, 1 + FUNCTIONS);
    assert_true(strlen(profile_text(read, read->functions.items[1].name)) > 100000);
    assert_int_equal(vec_last(&read->functions).name, vec_last(&read->functions).symbol);
}

TEST(a_flood_of_false_headers_is_got_through)
{
    AUTO_VEC struct capture capture = {0};
    for (int i = 0; i < 1000000; i++)
        capture_append(&capture, DWELL_SYNC "\1\1\0\0\0\377\377", DWELL_HEADER_SIZE);
    vec_extend_to(&capture.bytes, capture.bytes.count + 2048);
    CRAFT_VARINTS(&capture, DWELL_BLOCK_SAMPLES, 0, 1);
    AUTO_PROFILE struct profile *read = read_promptly(&capture);
    assert_int_equal(count_samples(read), 1);
}

TEST(a_stack_may_be_very_deep)
{
    enum { BLOCKS = 20, EACH = 10000 };
    static uint64_t stacks[1 + 2 * EACH];
    for (size_t i = 0; i < COUNT_OF(stacks); i++)
        stacks[i] = 1;
    AUTO_VEC struct capture capture = {0};
    for (; stacks[0] < BLOCKS * EACH; stacks[0] += EACH)
        craft_varints(&capture, DWELL_BLOCK_STACKS, stacks, COUNT_OF(stacks));
    AUTO_PROFILE struct profile *read = read_promptly(&capture);
    assert_int_equal(vec_last(&read->stacks).parent, BLOCKS * EACH);
}

TEST(random_payloads_give_a_valid_profile_or_a_clear_refusal)
{
    struct rng rng = {1};
    int accepted = 0;
    for (int trial = 0; trial < 1000; trial++) {
        AUTO_VEC struct capture capture = {0};
        for (int block = 0; block < 40; block++) {
            uint64_t values[30];
            for (size_t i = 0; i < COUNT_OF(values); i++)
                values[i] = rng_below(&rng, 60) ? rng_below(&rng, i ? 8 : 64) : rng_next(&rng);
            unsigned kind = (unsigned)rng_below(&rng, DWELL_BLOCK_END + trial % 2);
            craft_varints(&capture, kind, values, rng_below(&rng, COUNT_OF(values)));
        }
        AUTO_PROFILE struct profile *read = NULL;
        struct error *error = capture_try_read(&capture, (struct detail){.times = true}, &read);
        if (error)
            assert_error(error, "add up to more than 2^61");
        else
            accepted++;
    }
    assert_in_range(accepted, 500, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(undefined_ids_keep_their_cost_under_a_placeholder),
        cmocka_unit_test(the_largest_ids_take_no_more_room_than_the_smallest),
        cmocka_unit_test(vast_counts_spoil_only_their_block),
        cmocka_unit_test(figures_that_cannot_be_added_up_are_refused),
        cmocka_unit_test(a_row_cannot_be_its_own_ancestor),
        cmocka_unit_test(metrics_inlining_and_mappings_are_bounded),
        cmocka_unit_test(names_that_demangle_into_vast_ones_are_bounded),
        cmocka_unit_test(a_flood_of_false_headers_is_got_through),
        cmocka_unit_test(a_stack_may_be_very_deep),
        cmocka_unit_test(random_payloads_give_a_valid_profile_or_a_clear_refusal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
