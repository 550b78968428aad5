#include "tests/analysis/study.h"
#include "tests/support/drawn_profile.h"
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
        cmocka_unit_test(nothing_recurses_on_depth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
