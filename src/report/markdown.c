#include "report/markdown.h"

static size_t longest_run_of_backticks(const char *text)
{
    size_t longest = 0;
    for (size_t run = 0; *text; text++) {
        run = *text == '`' ? run + 1 : 0;
        longest = MAX(longest, run);
    }
    return longest;
}

// In a table a bar ends the cell even inside a span, and parsers differ on a backslash before an
// escaped one.
static void print_code(FILE *out, const char *text, bool is_in_table)
{
    AUTO_VEC text_buffer fence = {0};
    text_append_repeated(&fence, "`", longest_run_of_backticks(text) + 1);
    const char *padding = fence.count > 1 ? " " : "";
    fprintf(out, "%s%s", text_string(&fence), padding);
    for (; *text; text++) {
        if (is_in_table && *text == '|')
            fputs("\\|", out);
        else if (is_in_table && string_starts_with(text, "\\|"))
            fputs("\\x5c", out);
        else
            fputc(*text, out);
    }
    fprintf(out, "%s%s", padding, text_string(&fence));
}

static void print_row(const struct table *table, size_t first_cell)
{
    FILE *out = table->report->out;
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct table_cell *cell = &table->cells.items[first_cell + i];
        size_t end = cell == &vec_last(&table->cells) ? table->text.count : cell[1].start;
        if (!table->columns.items[i].is_used)
            continue;
        AUTO_FREE char *text =
            string_copy_prefix(table->text.items + cell->start, end - cell->start);
        fputs("| ", out);
        if (first_cell && *text && table->columns.items[i].alignment == ALIGN_LEFT)
            print_code(out, text, true);
        else
            fputs(text, out);
        fputc(' ', out);
    }
    fputs("|\n", out);
}

void markdown_print_table(const struct table *table)
{
    FILE *out = table->report->out;
    if (table->cells.count == table->columns.count)
        return;
    print_row(table, 0);
    vec_each (column, &table->columns)
        if (column->is_used)
            fputs(column->alignment == ALIGN_RIGHT ? "|--:" : "|---", out);
    fputs("|\n", out);
    for (size_t first = table->columns.count; first < table->cells.count;
         first += table->columns.count)
        print_row(table, first);
    fputc('\n', out);
}

void markdown_print_notes(const struct report *report)
{
    vec_each (note, report->notes) {
        AUTO_VEC text_buffer text = {0};
        text_append_visible(&text, note->problem);
        text_append(&text, *note->cure ? " " : "");
        text_append_visible(&text, note->cure);
        fputs("> **Note:** ", report->out);
        print_code(report->out, text_string(&text), false);
        fputs("\n\n", report->out);
    }
}
