// VTune's hotspots and top-down reports, as CSV or as text in columns.
#include "base/units.h"
#include "read/importer.h"
#include "read/text/words.h"
#include "read/weights.h"

#include <inttypes.h>

#define DELIMITERS ",\t;:|"

static const struct measure {
    const char *title, *metric;
    bool is_time;
} measures[] = {
    {"CPU Time", "cpu", true},
    {"CPU Time:Spin Time", "spin", true},
    {"CPU Time:Overhead Time", "overhead", true},
    {"Wait Time", "wait", true},
    {"Clockticks", "cycles", false},
    {"Instructions Retired", "instructions", false},
};

struct table {
    struct importer importer;
    struct lines lines;
    char delimiter;     // 0 for text
    VEC(size_t) starts; // of the columns of text, in characters
    VEC(char *) fields; // of the current line
    size_t width;       // how many fields the header has
    bool is_tree;
    size_t full_name, module, file; // columns; 0 where there is none
    size_t columns[COUNT_OF(measures)];
    metric_id metrics[COUNT_OF(measures)];
    VEC(struct level {
        size_t indent;
        stack_id stack;
    }) levels;
};

static void table_deinit(struct table *table)
{
    importer_deinit(&table->importer);
    lines_deinit(&table->lines);
    vec_deinit(&table->starts);
    vec_deinit(&table->fields);
    vec_deinit(&table->levels);
}

// What follows the first title, if the line is a report's header.
static const char *after_first_title(const char *line)
{
    static const char *const titles[] = {"Source Function Stack", "Function Stack",
                                         "Source Function", "Function"};
    line += strspn(line, " \"");
    bool has_measure = false;
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        has_measure |= strstr(line, measures[i].title) != NULL;
    for (size_t i = 0; has_measure && i < COUNT_OF(titles); i++)
        if (string_starts_with(line, titles[i]))
            return line + strlen(titles[i]) + strspn(line + strlen(titles[i]), " \"");
    return NULL;
}

static bool sniff(struct bytes start)
{
    CLEANUP(first_lines_deinit) struct first_lines first;
    first_lines_init(&first, start);
    for (char *line; (line = first_lines_next(&first));)
        if (after_first_title(line))
            return true;
    return false;
}

static void split_delimited(struct table *table, char *from)
{
    for (bool has_more = true; has_more; from++) {
        from += strspn(from, " ");
        char *field = from, *to = from;
        bool is_quoted = *from == '"';
        for (from += is_quoted; *from && (is_quoted || *from != table->delimiter); from++) {
            if (is_quoted && *from == '"' && from[1] != '"')
                is_quoted = false;
            else
                *to++ = *(from += is_quoted && *from == '"');
        }
        has_more = *from;
        *to = '\0';
        vec_push(&table->fields, field);
    }
}

static void split_columns(struct table *table, char *line)
{
    size_t letter = 0;
    vec_each (start, &table->starts) {
        for (; *line && (letter < *start || (*line & 0xc0) == 0x80); line++)
            letter += (*line & 0xc0) != 0x80;
        if (table->fields.count && *line)
            line[-1] = '\0';
        vec_push(&table->fields, line);
    }
}

// Returns how far the first field is indented, whether that is outside its quotes or inside.
static size_t split(struct table *table, char *line)
{
    size_t outside = table->delimiter ? strspn(line, " ") : 0;
    table->fields.count = 0;
    (table->delimiter ? split_delimited : split_columns)(table, line);
    size_t inside = strspn(table->fields.items[0], " ");
    vec_each (field, &table->fields)
        *field = trim(*field);
    return outside + inside;
}

static size_t column_titled(const struct table *table, const char *title, const char *suffix)
{
    for (size_t i = 1; i < table->fields.count; i++)
        if (string_starts_with(table->fields.items[i], title) &&
            string_equals(table->fields.items[i] + strlen(title), suffix))
            return i;
    return 0;
}

static struct error *fail(const struct table *table, const char *problem, const char *cure)
{
    return error_failure("%s:%" PRIu64 ": %s; %s", table->lines.input->name, table->lines.number,
                         problem, cure);
}

static struct error *read_rule(struct table *table)
{
    const char *rule = lines_next(&table->lines);
    for (size_t at = 0; rule && rule[at]; at++)
        if (rule[at] == '-' && (at == 0 || rule[at - 1] == ' '))
            vec_push(&table->starts, at);
    if (rule && table->starts.count && !rule[strspn(rule, "- ")])
        return NULL;
    return fail(table, "the header has no delimiter, and no dashes under it",
                "save the report with `-format csv -csv-delimiter comma`");
}

static struct error *read_header(struct table *table, const char *line)
{
    AUTO_FREE char *header = string_copy(line);
    char next = *after_first_title(header);
    table->delimiter = strchr(DELIMITERS, next) ? next : '\0';
    if (!table->delimiter)
        TRY(read_rule(table));
    (void)split(table, header);
    table->width = table->fields.count;
    table->is_tree = string_ends_with(table->fields.items[0], "Stack");
    table->full_name = column_titled(table, "Function (Full)", "");
    table->module = column_titled(table, "Module", "");
    table->file = column_titled(table, "Source File", "");
    bool has_measure = false;
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        table->columns[i] = column_titled(table, measures[i].title, ":Self");
        if (!table->columns[i] && !table->is_tree)
            table->columns[i] = column_titled(table, measures[i].title, "");
        if (table->columns[i])
            table->metrics[i] = builder_metric(table->importer.builder, measures[i].metric,
                                               measures[i].is_time ? "nanoseconds" : "count", 0);
        has_measure |= table->columns[i] != 0;
    }
    importer_run(&table->importer)->has_stacks = table->is_tree;
    return has_measure ? NULL
                       : fail(table, "the report has no column of self costs",
                              "make it again with the column 'CPU Time:Self'");
}

// Counts are whole, so any mark in one groups its digits. Times are never grouped.
static bool parse_cost(char *text, bool is_time, int64_t *cost)
{
    double value = 0;
    for (char *mark; !is_time && !strpbrk(text, "eE") && (mark = strpbrk(text, ",.' "));)
        memmove(mark, mark + 1, strlen(mark));
    const char *unit = *text ? scan_decimal(text, &value) : "";
    if (!unit)
        return false;
    static const struct {
        const char *suffix;
        double ns;
    } units[] = {{"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"usec", 1e3}};
    for (size_t i = 0; i < (is_time ? COUNT_OF(units) : 1); i++) {
        *cost = round_saturating(value * (is_time ? units[i].ns : 1));
        if (string_equals(unit, units[i].suffix))
            return true;
    }
    return false;
}

static string_id text_in(struct table *table, size_t column)
{
    const char *text = column ? table->fields.items[column] : "";
    return string_equals(text, "[Unknown]") ? 0 : builder_string(table->importer.builder, text);
}

static stack_id stack_of_row(struct table *table, size_t indent)
{
    struct builder *builder = table->importer.builder;
    struct named_code code = {text_in(table, table->full_name), text_in(table, table->module),
                              .file = text_in(table, table->file)};
    if (!code.name)
        code.name = builder_string(builder, table->fields.items[0]);
    while (table->levels.count && (!table->is_tree || vec_last(&table->levels).indent >= indent))
        table->levels.count--;
    stack_id stack = 0, parent = table->levels.count ? vec_last(&table->levels).stack : 0;
    if (!table->is_tree || table->levels.count || !string_equals(table->fields.items[0], "Total"))
        stack = builder_stack(builder, parent, importer_location(&table->importer, code));
    vec_push(&table->levels, (struct level){indent, stack});
    return stack;
}

static struct error *read_row(struct table *table, char *line)
{
    if (!line[strspn(line, " " DELIMITERS)])
        return NULL;
    bool is_log = string_starts_with(line, "vtune:") || after_first_title(line);
    size_t indent = is_log ? 0 : split(table, line);
    while (!is_log && table->fields.count > table->width && !*vec_last(&table->fields))
        table->fields.count--;
    if (is_log || table->fields.count == 1 ||
        (!table->is_tree && string_equals(table->fields.items[0], "Total"))) {
        importer_skip_line(&table->importer, &table->lines);
        return NULL;
    }
    if (table->fields.count != table->width)
        return fail(table, "the row has another number of fields than the header",
                    "if decimal commas or a name split it, save with `-csv-delimiter tab`");

    struct metric_value values[COUNT_OF(measures)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        values[count].metric = table->metrics[i];
        if (table->columns[i] && !parse_cost(table->fields.items[table->columns[i]],
                                             measures[i].is_time, &values[count++].value))
            return fail(table, "a self cost is not a plain number, or is a percentage",
                        "make the report with `-show-as values`");
    }
    struct sample sample = {NO_TIME, stack_of_row(table, indent), .cpu = NO_CPU};
    sample.thread = importer_thread(&table->importer, 0, 0, 0);
    if (!sample.stack)
        sample.stack = importer_take_stack(&table->importer);
    builder_add_sample(table->importer.builder, sample, values, count);
    return NULL;
}

static struct error *read_report(struct reading *reading)
{
    CLEANUP(table_deinit) struct table table = {0};
    importer_init(&table.importer, reading, (struct run){0});
    lines_init(&table.lines, reading->input);
    for (char *line; (line = lines_next(&table.lines));) {
        if (table.width)
            TRY(read_row(&table, line));
        else if (after_first_title(line))
            TRY(read_header(&table, line));
        else
            importer_skip_line(&table.importer, &table.lines);
    }
    importer_note_skipped_lines(&table.importer);
    note_unknown_samples(reading->builder);
    return NULL;
}

const struct format vtune_format = {"vtune", sniff, read_report};
