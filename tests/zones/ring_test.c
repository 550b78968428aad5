// The ring's writer against its reader, with too little room.
#include "runtime/core/zone_writer.h"

#include "format/zone_file.h"
#include "support/unit.h"

#include <stdlib.h>

enum { STEPS = 200000 };

static struct dwell_zone_writer *make_writer(uint32_t size, uint32_t start)
{
    struct dwell_zone_writer *writer = calloc(1, sizeof *writer);
    writer->ring = calloc(1, sizeof *writer->ring + size * sizeof(uint64_t));
    writer->size = size;
    writer->ring->head = writer->ring->tail = writer->tail = start;
    return writer;
}

static void free_writer(struct dwell_zone_writer *writer)
{
    free(writer->ring);
    free(writer);
}

// Step i happens at time i * TICKS, which changes the epoch often, and a begin's label is its step.
#define TICKS (UINT64_C(1) << 34)

struct check {
    struct dwell_zone_reader reader;
    uint32_t closed_by[STEPS]; // for each step that is an end, the step that began its zone
    uint32_t open[STEPS], depth, kept;
};

static void drain(struct dwell_zone_writer *writer, struct check *check)
{
    struct dwell_zone_ring *ring = writer->ring;
    assert_true(ring->head - ring->tail <= writer->size);
    for (struct dwell_zone_event event;
         dwell_zone_read(&check->reader, ring, writer->size, ring->head, &event);) {
        if (event.kind == DWELL_ZONE_END) {
            assert_true(check->depth > 0);
            assert_int_equal(check->open[--check->depth], check->closed_by[event.ticks / TICKS]);
            continue;
        }
        assert_int_equal(event.ticks, event.label * TICKS);
        assert_int_equal(event.value, -(int64_t)event.label);
        check->kept++;
        if (event.kind == DWELL_ZONE_BEGIN_VALUE)
            check->open[check->depth++] = event.label;
    }
    ring->tail = ring->head;
}

TEST(what_is_kept_nests_as_it_did_and_the_rest_is_counted)
{
    static struct check check;
    static uint32_t open[STEPS];
    uint32_t depth = 0, emitted = 0;
    struct rng rng = {.state = 1};
    struct dwell_zone_writer *writer = make_writer(128, check.reader.at = UINT32_MAX - 1000);
    for (uint32_t step = 1; step < STEPS; step++) {
        uint32_t choice = step + depth + 1 >= STEPS ? 0 : (uint32_t)rng_below(&rng, 100);
        struct dwell_zone_event event = {choice < 90 ? DWELL_ZONE_BEGIN_VALUE : DWELL_ZONE_MARK,
                                         step, step * TICKS, -(int64_t)step};
        if (choice < 46) {
            check.closed_by[step] = depth ? open[depth - 1] : 0;
            assert_int_equal(dwell_zone_end(writer, event.ticks), depth > 0);
            depth -= depth > 0;
        } else if (choice < 55) {
            open[depth++] = step;
            dwell_zone_leave_out(writer);
        } else if (choice < 90) {
            open[depth++] = step;
            dwell_zone_fits(writer, DWELL_ROOM_FOR_USUAL);
            dwell_zone_begin(writer, event);
            emitted++;
        } else if (choice < 99) {
            dwell_zone_point(writer, &event);
            emitted++;
        } else {
            drain(writer, &check);
        }
    }
    drain(writer, &check);
    assert_int_equal(check.depth, 0);
    assert_int_equal(check.kept + writer->ring->dropped, emitted);
    assert_in_range(check.kept, emitted / 10, emitted / 10 * 9);
    free_writer(writer);
}

TEST(the_usual_ring_holds_a_burst)
{
    struct dwell_zone_writer *writer = make_writer(DWELL_ZONE_USUAL_RING / sizeof(uint64_t), 0);
    for (uint64_t i = 0; i < 250000; i++) {
        dwell_zone_begin(writer, (struct dwell_zone_event){DWELL_ZONE_BEGIN, 1, i, 0});
        assert_true(dwell_zone_end(writer, i));
    }
    assert_int_equal(writer->ring->dropped, 0);
    free_writer(writer);
}

TEST(zones_nested_too_deep_are_dropped)
{
    struct dwell_zone_writer *writer = make_writer(1 << 17, 0);
    for (int i = 0; i < DWELL_DEEPEST_ZONE + 5; i++)
        dwell_zone_begin(writer, (struct dwell_zone_event){DWELL_ZONE_BEGIN, 1, 0, 0});
    for (int i = 0; i < DWELL_DEEPEST_ZONE + 5; i++)
        assert_true(dwell_zone_end(writer, 0));
    assert_false(dwell_zone_end(writer, 0));
    assert_int_equal(writer->ring->dropped, 5);
    assert_int_equal(writer->ring->head, 2 * DWELL_DEEPEST_ZONE);
    free_writer(writer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_kept_nests_as_it_did_and_the_rest_is_counted),
        cmocka_unit_test(the_usual_ring_holds_a_burst),
        cmocka_unit_test(zones_nested_too_deep_are_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
