#include "report/diff_sheet.h"

#include "base/units.h"
#include "report/fields.h"

static void field_of_cost(struct sheet *sheet, const char *key, double cost)
{
    sheet_integer(sheet, key, round_saturating(cost));
}

static void fields_of_change(struct sheet *sheet, const struct diff *diff,
                             const struct change *change)
{
    field_of_cost(sheet, "old", change->mean[SIDE_OLD]);
    field_of_cost(sheet, "new", change->mean[SIDE_NEW]);
    field_of_cost(sheet, "change", change_amount(change));
    sheet_number_if(sheet, "percent", change_percent(change), true);
    sheet_integer_if(sheet, "low", round_saturating(change->interval.low),
                     diff_has_intervals(diff));
    sheet_integer_if(sheet, "high", round_saturating(change->interval.high),
                     diff_has_intervals(diff));
    sheet_text(sheet, "verdict", verdict_names[change->verdict]);
}

static void write_row(struct sheet *sheet, const void *context, const void *item)
{
    const struct diff *diff = context;
    const struct diff_row *row = item;
    struct sighting seen = diff_row_sighting(row);
    fields_of_group(sheet, &diff->runs.items[seen.run], seen.group);
    fields_of_change(sheet, diff, &row->change);
    sheet_text(sheet, "presence", presence_names[row->presence]);
    field_of_cost(sheet, "old_self", row->self[SIDE_OLD]);
    field_of_cost(sheet, "new_self", row->self[SIDE_NEW]);
    field_of_cost(sheet, "old_total", row->total[SIDE_OLD]);
    field_of_cost(sheet, "new_total", row->total[SIDE_NEW]);
    sheet_nonzero(sheet, "old_calls", round_saturating(row->calls[SIDE_OLD]));
    sheet_nonzero(sheet, "new_calls", round_saturating(row->calls[SIDE_NEW]));
    sheet_boolean(sheet, "estimated", row->is_estimated);
}

void diff_write_sheet(const struct report *report, const struct diff *diff)
{
    struct sheet sheet = sheet_begin(report);
    sheet_text(&sheet, "metric", selection_metric_name(report->selection));
    sheet_text(&sheet, "unit", selection_unit(report->selection));
    sheet_text(&sheet, "cost", diff_cost_names[diff->cost]);
    sheet_integer(&sheet, "old_runs", (int64_t)diff_runs_of(diff, SIDE_OLD));
    sheet_integer(&sheet, "new_runs", (int64_t)diff_runs_of(diff, SIDE_NEW));
    fields_of_change(&sheet, diff, &diff->whole);
    sheet_notes(&sheet, report->notes);
    sheet_rows(&sheet, "rows", &diff->rows, write_row, diff);
    sheet_end(&sheet);
}
