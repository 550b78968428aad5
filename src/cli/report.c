#include "cli/command.h"
#include "cli/query.h"
#include "report/flat.h"

static int sort = SORT_SELF;

static struct error *run(const string_vec *files, int *status)
{
    CLEANUP(query_deinit) struct query query = {.needs_only_rows = true};
    TRY(query_open(&query, files));
    query.grouping.hides_other_modules = true;
    if (!query.metrics.first && !query.metrics.beside.count && query.report.format == REPORT_TEXT)
        metric_choice_add_usual(&query.metrics, query.profile);
    report_flat(&query.report, &query.grouping, (enum sort_key)sort, &query.metrics.beside);
    query_print_notes(&query);
    *status = EXIT_SUCCESS;
    return NULL;
}

static const struct cli_option options[] = {
    {"sort", .value_name = "COLUMN", .choice = &sort, .choices = sort_key_names,
     .help = "the order of the rows"},
    {0},
};

static const struct example examples[] = {
    {"dwell report", "the dearest functions in dwell.out"},
    {"dwell report --by line --focus parse", "the dearest lines in parse() and all that it calls"},
    {"dwell report gmon.out --exe app", "what a program built with -pg wrote by itself"},
    {0},
};

static const struct option_group groups[] = {
    {"Order", options}, {"Rows", grouping_options}, {"Output", table_options}, INPUT_GROUPS, {0}};

const struct command report_command = {
    .name = "report",
    .summary = "list where the time went, by function, line, module or thread",
    .operands = "[FILE...]",
    .description = "Lists where the time went. Self is what a function spent in its own code; "
                   "total adds all that it called. FILE is dwell.out, or else gmon.out, or else the "
                   "newest callgrind.out.* or cachegrind.out.*, unless "
                   "given; - is standard input, and several files add up.",
    .examples = examples,
    .groups = groups,
    .run = run,
};
