// EVENTS blocks, as a writer with no heap and no tables sends them.
#include "base/units.h"
#include "support/captures.h"
#include "support/profile_dump.h"
#include "support/unit.h"

enum { CPU_METRIC = 1, OUTER = 1, INNER = 2 };

struct device {
    struct capture capture;
    struct dwell_events events;
    uint8_t buffer[256];
};

// A tick is a microsecond, and the run starts at tick 1000.
static void announce(struct device *device, uint64_t flags, uint64_t period_ns)
{
    struct capture *capture = &device->capture;
    CRAFT_RECORD(capture, DWELL_BLOCK_RUN, WITH_NUMBERS(7, flags, 4, 0, 1000000, 1000));
    CRAFT_RECORD(capture, DWELL_BLOCK_METRICS, WITH_NUMBERS(CPU_METRIC, period_ns),
                 WITH_TEXTS("cpu", "nanoseconds"));
    CRAFT_RECORD(capture, DWELL_BLOCK_LABELS, WITH_NUMBERS(OUTER, 10, 1),
                 WITH_TEXTS("outer", "a.c"));
    CRAFT_RECORD(capture, DWELL_BLOCK_LABELS, WITH_NUMBERS(INNER, 20, 2),
                 WITH_TEXTS("inner", "a.c"));
}

static struct dwell_events *open_events(struct device *device)
{
    dwell_events_open(&device->events, device->buffer, sizeof device->buffer);
    return &device->events;
}

static void send_events(struct device *device)
{
    craft_sealed(&device->capture, DWELL_BLOCK_EVENTS, &device->events.block);
    open_events(device);
}

static void send_sample(struct device *device, uint64_t ticks, uintptr_t address)
{
    dwell_put_sample(open_events(device), ticks, CPU_METRIC, 1, &address, 1);
    send_events(device);
}

static void assert_dump_has(const struct profile *profile, const char *part)
{
    AUTO_FREE char *dump = profile_dump(profile);
    assert_contains(dump, part);
}

TEST(samples_and_arcs_step_back_from_return_addresses)
{
    AUTO_VEC struct device device = {0};
    announce(&device, 0, 500);
    struct dwell_events *events = open_events(&device);
    dwell_put_cpu(events, 3);
    dwell_put_sample(events, 1250, CPU_METRIC, 4, (uintptr_t[]){0x300, 0x205, 0x109}, 3);
    dwell_put_arc(events, 0x205, 0x2f5, 1 << 20);
    dwell_put_arc(events, 0x205, 0x2f5, 2);
    send_events(&device);
    AUTO_PROFILE struct profile *read = capture_read(&device.capture);
    assert_stacks(read, "0x108;0x204;0x300 1\n");
    assert_dump_has(read, "sample 1 at 250000 cpu 3 state 0 on /0 /0 cpu=2000 ");
    assert_int_equal(read->arcs.count, 1);
    assert_int_equal(read->arcs.items[0].calls, (1 << 20) + 2);
    assert_int_equal(read->locations.items[read->arcs.items[0].callee].address, 0x2f4);
    assert_note(read, "Give the binary that ran with --exe");
}

TEST(mappings_take_effect_in_the_order_of_the_stream)
{
    AUTO_VEC struct device device = {0};
    announce(&device, DWELL_RUN_HAS_MAPPINGS, 1);
    CRAFT_RECORD(&device.capture, DWELL_BLOCK_MODULES, WITH_NUMBERS(1), WITH_TEXTS("[one]"));
    CRAFT_RECORD(&device.capture, DWELL_BLOCK_MODULES, WITH_NUMBERS(2), WITH_TEXTS("[two]"));
    for (uint64_t module = 1; module <= 2; module++) {
        send_sample(&device, 1000, 0x8010);
        CRAFT_RECORD(&device.capture, DWELL_BLOCK_MAPPINGS,
                     WITH_NUMBERS(module, 0, 0x8000, 0x100, 0x100 * module));
    }
    send_sample(&device, 1000, 0x8010);
    AUTO_PROFILE struct profile *read = capture_read(&device.capture);
    assert_stacks(read, "[one]+0x110 1\n[two]+0x210 1\n[unknown] 1\n");
}

TEST(after_a_reset_samples_have_the_new_period)
{
    AUTO_VEC struct device device = {0};
    for (uint64_t period = 1000; period > 0; period /= 100) {
        device.capture.sequence = 0;
        announce(&device, 0, period);
        send_sample(&device, 2000, 0x10);
    }
    AUTO_PROFILE struct profile *read = capture_read(&device.capture);
    assert_int_equal(read->runs.count, 1 + 2);
    assert_int_equal(total_cost(read, "cpu"), 1010);
}

TEST(a_listener_who_joins_late_gets_no_false_times)
{
    AUTO_VEC struct device device = {.capture.sequence = 500};
    send_sample(&device, 5000, 0x10);
    dwell_put_point(&device.events, DWELL_EVENT_MARK, 5000, OUTER, 0);
    send_events(&device);
    announce(&device, 0, 1);
    send_sample(&device, 6000, 0x20);
    announce(&device, 0, 1);
    AUTO_PROFILE struct profile *read = capture_read(&device.capture);
    assert_int_equal(read->runs.count, 1 + 1);
    assert_int_equal(read->samples.items[0].time_ns, NO_TIME);
    assert_int_equal(read->samples.items[1].time_ns, 5 * NS_PER_MS);
    assert_int_equal(read->points.count, 0);
    assert_note(read, "500 blocks are missing");
    assert_note(read, "1 event left out");
}

TEST(zones_nest_by_thread_and_across_blocks)
{
    AUTO_VEC struct device device = {0};
    announce(&device, 0, 1);
    struct dwell_events *events = open_events(&device);
    dwell_put_begin(events, 1001, OUTER);
    dwell_put_begin(events, 1002, INNER);
    dwell_put_thread(events, 5);
    dwell_put_begin(events, 1003, INNER);
    dwell_put_point(events, DWELL_EVENT_MARK, 1003, OUTER, 42);
    send_events(&device);
    CRAFT_RECORD(&device.capture, DWELL_BLOCK_THREADS, WITH_NUMBERS(5, 0, 55), WITH_TEXTS("task"));
    dwell_put_end(events, 1004);
    dwell_put_point(events, DWELL_EVENT_COUNTER, 1005, INNER, -7);
    dwell_put_end(events, 1006);
    dwell_put_thread(events, 5);
    dwell_put_end(events, 1009);
    send_events(&device);
    AUTO_PROFILE struct profile *read = capture_read(&device.capture);
    assert_dump_has(read, "counter -7 at 5000 inner (a.c:20 level 2) on /0 /0\n"
                          "mark 42 at 3000 outer (a.c:10 level 1) on /0 task/55\n");
    assert_dump_has(read, "zone 1000 to 6000 depth 0 outer (a.c:10 level 1) on /0 /0\n"
                          "zone 2000 to 4000 depth 1 inner (a.c:20 level 2) on /0 /0\n"
                          "zone 3000 to 9000 depth 0 inner (a.c:20 level 2) on /0 task/55\n");
    assert_note(read, NULL);
}

TEST(zones_are_never_paired_across_a_lost_block)
{
    AUTO_VEC struct device device = {0};
    announce(&device, 0, 1);
    struct dwell_events *events = open_events(&device);
    dwell_put_begin(events, 1001, OUTER);
    send_events(&device);
    device.capture.sequence++; // it ended that zone, and began another
    dwell_put_end(events, 1100);
    dwell_put_begin(events, 1101, INNER);
    dwell_put_end(events, 1102);
    send_events(&device);
    AUTO_PROFILE struct profile *read = capture_read(&device.capture);
    assert_int_equal(read->zones.count, 1);
    assert_dump_has(read, "zone 101000 to 102000 depth 0 inner");
    assert_note(read, "2 events left out");
}

TEST(a_zone_left_open_lasts_until_the_last_event)
{
    AUTO_VEC struct device device = {0};
    announce(&device, 0, 1);
    dwell_put_begin(open_events(&device), 1001, 99);
    send_events(&device);
    send_sample(&device, 1008, 0x10);
    AUTO_PROFILE struct profile *read = capture_read(&device.capture);
    assert_dump_has(read, "zone 1000 to 8000 depth 0 [lost]");
    assert_note(read, "1 zone still open");
    assert_note(read, "uses ids that it never defines");
}

TEST(an_unknown_event_costs_the_rest_of_its_block)
{
    AUTO_VEC struct device device = {0};
    announce(&device, 0, 1);
    struct dwell_events *events = open_events(&device);
    dwell_put_sample(events, 1000, CPU_METRIC, 1, (uintptr_t[]){0x10}, 1);
    dwell_put_byte(&events->block, 200);
    dwell_put_sample(events, 1000, CPU_METRIC, 1, (uintptr_t[]){0x20}, 1);
    send_events(&device);
    send_sample(&device, 1000, 0x30);
    AUTO_PROFILE struct profile *read = capture_read(&device.capture);
    assert_stacks(read, "0x10 1\n0x30 1\n");
    assert_note(read, "1 block is missing or unreadable");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_and_arcs_step_back_from_return_addresses),
        cmocka_unit_test(mappings_take_effect_in_the_order_of_the_stream),
        cmocka_unit_test(after_a_reset_samples_have_the_new_period),
        cmocka_unit_test(a_listener_who_joins_late_gets_no_false_times),
        cmocka_unit_test(zones_nest_by_thread_and_across_blocks),
        cmocka_unit_test(zones_are_never_paired_across_a_lost_block),
        cmocka_unit_test(a_zone_left_open_lasts_until_the_last_event),
        cmocka_unit_test(an_unknown_event_costs_the_rest_of_its_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
