#include "analysis/diff/diff.h"
#include "tests/analysis/study.h"
#include "tests/support/captures.h"
#include "tests/support/drawn_profile.h"
#include "tests/support/profile_dump.h"
#include "tests/support/random_profile.h"

enum { SEEDS = 30, DEEP = 50000 };

static void check_sums(const struct study *study, int64_t whole)
{
    int64_t self = 0;
    vec_each (row, &study->graph.rows) {
        self += row->self;
        assert_in_range(row->total, row->self, whole);
    }
    vec_each (edge, &study->graph.edges)
        assert_in_range(edge->total, 0, whole);
    assert_int_equal(self, whole);
    assert_int_equal(study->graph.total, whole);
    // An inferred path's cost is rounded.
    assert_in_range(llabs(study->tree.nodes.items[0].total - whole), 0,
                    study->tree.is_estimated ? whole / 10000 : 0);
}

static void check_every_grouping(bool has_stacks)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        for (enum key key = 0; key < KEYS; key++) {
            struct profile *profile = random_profile(seed, (struct profile_shape){.arcs = 40});
            profile->runs.items[1].has_stacks = has_stacks;
            enum key second = (key + 1 + seed % (KEYS - 1)) % KEYS;
            struct nesting nesting = {{key, second}, 1 + seed % 2};
            STUDY(study, profile, nesting, .hide = seed % 3 ? (string_vec){0} : ONLY("1"));
            check_sums(&study, metric_total(&profile->metrics.items[1]));
        }
    }
}

TEST(self_costs_add_up_and_no_total_passes_the_whole)
{
    check_every_grouping(true);
}

TEST(the_same_holds_for_estimates)
{
    check_every_grouping(false);
}

TEST(focus_and_ignore_split_the_whole)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct profile_shape shape = {0};
        STUDY(inside, random_profile(seed, shape), BY(KEY_FUNCTION), .focus = ONLY("[13]"));
        STUDY(outside, random_profile(seed, shape), BY(KEY_FUNCTION), .ignore = ONLY("[13]"));
        assert_int_equal(inside.graph.total + outside.graph.total,
                         metric_total(&inside.profile->metrics.items[1]));
    }
}

static const char *random_capture(uint64_t seed)
{
    struct profile_shape shape = {.arcs = 20, .detail.times = true, .extras = seed % 4};
    AUTO_PROFILE struct profile *profile = random_profile(seed, shape);
    return capture_file_of(profile);
}

static struct profile *merged(const char **paths, size_t count, bool keeps_times)
{
    struct profile *profile = NULL;
    assert_ok(read_profile(&(string_vec){paths, count, 0},
                           &(struct read_options){.detail.times = keeps_times}, &profile));
    return profile;
}

TEST(merging_is_order_free)
{
    enum { FILES = 4 };
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct rng rng = {seed};
        const char *paths[FILES];
        for (size_t i = 0; i < FILES; i++)
            paths[i] = random_capture(seed * FILES + i);
        AUTO_PROFILE struct profile *forward = merged(paths, FILES, seed % 2);
        for (size_t i = FILES - 1; i > 0; i--) {
            const char **other = &paths[rng_below(&rng, i)], *moved = *other;
            *other = paths[i];
            paths[i] = moved;
        }
        AUTO_PROFILE struct profile *shuffled = merged(paths, FILES, seed % 2);
        assert_same_profile(shuffled, forward);
    }
}

static void check_no_change(uint64_t seed, enum key key)
{
    struct profile_shape shape = {.arcs = 40};
    struct profile *twins[SIDES] = {random_profile(seed, shape), random_profile(seed, shape)};
    for (enum side side = 0; side < SIDES; side++)
        twins[side]->runs.items[1].has_stacks = seed % 3;
    STUDY(old, twins[SIDE_OLD], BY(key), .focus = {0});
    STUDY(new, twins[SIDE_NEW], BY(key), .focus = {0});
    const struct selection *runs[SIDES] = {&old.selection, &new.selection};
    struct diff_request request = {
        {runs, SIDES, SIDES}, .old_runs = 1, .nesting = BY(key), .cost = seed % DIFF_COSTS};
    CLEANUP(diff_deinit) struct diff diff = {0};
    assert_ok(diff_init(&diff, &request));
    assert_int_equal(diff.whole.verdict, VERDICT_SAME);
    assert_true(diff.rows.count > 0);
    vec_each (row, &diff.rows) {
        assert_int_equal(row->change.verdict, VERDICT_SAME);
        assert_int_equal(row->presence, PRESENCE_BOTH);
        assert_true(row->self[SIDE_OLD] == row->self[SIDE_NEW]);
        assert_true(row->total[SIDE_OLD] == row->total[SIDE_NEW]);
        assert_true(row->calls[SIDE_OLD] == row->calls[SIDE_NEW]);
    }
}

TEST(a_profile_against_itself_differs_nowhere)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        for (enum key key = 0; key < KEYS; key++)
            check_no_change(seed, key);
}

TEST(nothing_recurses_on_depth)
{
    AUTO_VEC text_buffer stack = {0};
    AUTO_VEC text_buffer arcs = {0};
    for (int i = 0; i < DEEP; i++) {
        text_append_format(&stack, "f%d;", i);
        text_append_format(&arcs, "f%d -> f%d 1\n", i, i + 1);
    }
    text_append_format(&stack, "f%d 7", DEEP);
    text_append_format(&arcs, "f%d 7", DEEP);
    const char *drawings[] = {text_string(&stack), text_string(&arcs)};
    for (size_t i = 0; i < COUNT_OF(drawings); i++) {
        STUDY(study, drawn_profile(drawings[i]), BY(KEY_FUNCTION), .focus = {0});
        assert_int_equal(study.tree.nodes.count, DEEP + 2);
        check_sums(&study, 7 * NS_PER_MS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(self_costs_add_up_and_no_total_passes_the_whole),
        cmocka_unit_test(the_same_holds_for_estimates),
        cmocka_unit_test(focus_and_ignore_split_the_whole),
        cmocka_unit_test(merging_is_order_free),
        cmocka_unit_test(a_profile_against_itself_differs_nowhere),
        cmocka_unit_test(nothing_recurses_on_depth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
