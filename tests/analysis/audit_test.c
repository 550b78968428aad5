#include "analysis/audit.h"
#include "tests/analysis/study.h"
#include "tests/support/drawn_profile.h"

// With NULL, there must be no note at all.
static void assert_audit(const char *drawing, const char *problem, const char *cure)
{
    STUDY(study, drawn_profile(drawing), BY(KEY_FUNCTION), .focus = {0});
    audit(&study.selection, study.grouping.keys, &study.notes);
    assert_int_equal(study.notes.count, problem ? 1 : 0);
    if (problem) {
        assert_contains(study.notes.items[0].problem, problem);
        assert_contains(study.notes.items[0].cure, cure);
    }
}

TEST(a_sound_profile_has_no_notes)
{
    assert_audit("main;a 999\n[cut off];a 1", NULL, NULL);
}

TEST(stacks_that_end_early_give_their_share_and_a_cure)
{
    assert_audit("main;a 750\n[caller unknown];a 250", "25.0% of the stacks end early",
                 "-fasynchronous-unwind-tables");
    assert_audit("main;a 900\n[cut off];a 100", "10.0% of the stacks were cut off", "");
}

TEST(dear_counting_is_explained)
{
    assert_audit("main;a 600\nmain;a;[dwell] 400", "40.0% of the cost is [dwell]", "without -pg");
}

TEST(a_run_that_lacks_the_metric_is_named)
{
    CLEANUP(builder_deinit) struct builder builder;
    builder_init(&builder, (struct detail){0});
    draw_run(&builder, "main;a 500");
    run_id run =
        builder_add_run(&builder, (struct run){.source = builder_string(&builder, "exact")});
    process_id process = builder_add_process(&builder, (struct process){.run = run});
    struct sample sample = {NO_TIME, 1,
                            builder_add_thread(&builder, (struct thread){.process = process}),
                            .cpu = NO_CPU};
    builder_add_sample(&builder, sample,
                       &(struct metric_value){builder_metric(&builder, "Ir", "count", 0), 7}, 1);
    struct profile *profile;
    assert_ok(builder_finish(&builder, &profile));
    STUDY(study, profile, BY(KEY_FUNCTION), .focus = {0});
    audit(&study.selection, study.grouping.keys, &study.notes);
    assert_int_equal(study.notes.count, 1);
    assert_contains(study.notes.items[0].problem, "exact has no cpu");
}

TEST(a_filter_that_calls_cannot_follow_says_so)
{
    STUDY(study, drawn_profile("main;a 500\nmain -> a 1"), BY(KEY_FUNCTION), .cpus = ONLY("0"));
    audit(&study.selection, study.grouping.keys, &study.notes);
    assert_contains(vec_last(&study.notes).problem, "Call counts have no CPU");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sound_profile_has_no_notes),
        cmocka_unit_test(stacks_that_end_early_give_their_share_and_a_cure),
        cmocka_unit_test(dear_counting_is_explained),
        cmocka_unit_test(a_run_that_lacks_the_metric_is_named),
        cmocka_unit_test(a_filter_that_calls_cannot_follow_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
