// A stack on each line, outermost first, and then its cost: "root;caller;leaf 123".
#include "read/importer.h"
#include "read/text/words.h"
#include "read/weights.h"

#include <inttypes.h>

struct folded {
    struct importer importer;
    struct lines lines;
    weighed_vec samples;
    struct id_map sample_of_stack; // counts from 1
    struct id_map location_of_name;
    VEC(struct possible_title {
        stack_id stack;
        uint64_t line;
    }) titles;
    bool has_deep_line;
    int64_t lines_read, lines_of_two_numbers;
};

static void folded_deinit(struct folded *folded)
{
    importer_deinit(&folded->importer);
    lines_deinit(&folded->lines);
    vec_deinit(&folded->samples);
    id_map_deinit(&folded->sample_of_stack);
    id_map_deinit(&folded->location_of_name);
    vec_deinit(&folded->titles);
}

static bool is_number(const char *word, double *value)
{
    const char *end = word ? scan_decimal(word, value) : NULL;
    return end && !*end;
}

// Leaves the stack in `*line`, and returns the cost's text; or NULL.
static const char *split_cost(char **line, double *cost)
{
    *line = trim(*line);
    const char *word = **line == '#' ? NULL : split_last_word(*line);
    return word && scan_decimal(word, cost) && !word[strspn(word, "0123456789.,eE+")] ? word : NULL;
}

static bool sniff(struct bytes start)
{
    CLEANUP(first_lines_deinit) struct first_lines first;
    first_lines_init(&first, start);
    size_t stacks = 0, deep_stacks = 0, others = 0;
    for (char *line; (line = first_lines_next(&first));) {
        double cost;
        bool is_stack = split_cost(&line, &cost);
        // A single stack may be longer than all that is looked at.
        is_stack |=
            !first.lines.has_line_end && first.lines.line.count > 10000 && strchr(line, ';');
        stacks += is_stack;
        deep_stacks += is_stack && strchr(line, ';');
        others += !is_stack && *line && *line != '#';
    }
    return deep_stacks ? others <= 10 + stacks : stacks && !others;
}

static stack_id read_stack(struct folded *folded, char *names)
{
    struct builder *builder = folded->importer.builder;
    stack_id stack = 0;
    size_t depth = 0;
    for (char *text;
         (text = strsep(&names, ";")) && importer_allows_depth(&folded->importer, ++depth);) {
        string_id name = builder_string(builder, text);
        location_id location = id_map_get(&folded->location_of_name, name);
        if (!location) {
            location = importer_location(&folded->importer, (struct named_code){.name = name});
            id_map_set(&folded->location_of_name, name, location);
        }
        stack = builder_stack(builder, stack, location);
    }
    return stack;
}

static struct error *read_line(struct folded *folded, char *line)
{
    double cost, before;
    const char *word = split_cost(&line, &cost);
    if (!word) {
        importer_skip_line(&folded->importer, &folded->lines);
        return NULL;
    }
    const char *comma = strchr(word, ',');
    if (!is_number(word, &cost) || (comma && strlen(comma) == strlen(",000") && *word != '0'))
        return error_failure("%s:%" PRIu64 ": '%s' may have a decimal mark or a separator of "
                             "thousands; save the costs with no separators, and with points",
                             folded->lines.input->name, folded->lines.number, word);

    const char *blank = strrchr(line, ' ');
    folded->lines_read++;
    folded->lines_of_two_numbers += blank && is_number(blank + 1, &before);
    folded->has_deep_line |= strchr(line, ';') != NULL;
    stack_id stack = read_stack(folded, line);
    if (blank && !folded->has_deep_line)
        vec_push(&folded->titles, (struct possible_title){stack, folded->lines.number});
    if (!id_map_get(&folded->sample_of_stack, stack)) {
        thread_id thread = importer_thread(&folded->importer, 0, 0, 0);
        vec_push(&folded->samples,
                 (struct weighed){.sample = {NO_TIME, stack, thread, .cpu = NO_CPU}});
        id_map_set(&folded->sample_of_stack, stack, (uint32_t)folded->samples.count);
    }
    folded->samples.items[id_map_get(&folded->sample_of_stack, stack) - 1].weight += cost;
    return NULL;
}

// "Run of 3 May 2025" reads as a stack. Above the data, words that call nothing are a title.
static void drop_titles(struct folded *folded)
{
    struct importer *importer = &folded->importer;
    const struct profile *profile = importer->builder->profile;
    if (!folded->has_deep_line || !folded->titles.count)
        return;
    AUTO_FREE bool *is_caller = NEW(bool, profile->stacks.count);
    vec_each (stack, &profile->stacks)
        is_caller[stack->parent] = true;
    vec_each (title, &folded->titles) {
        if (is_caller[title->stack])
            continue;
        folded->samples.items[id_map_get(&folded->sample_of_stack, title->stack) - 1].weight = 0;
        if (!importer->skipped_lines++ || title->line < importer->first_skipped_line)
            importer->first_skipped_line = title->line;
    }
}

static struct error *read_folded(struct reading *reading)
{
    CLEANUP(folded_deinit) struct folded folded = {0};
    importer_init(&folded.importer, reading, (struct run){.has_stacks = true});
    lines_init(&folded.lines, reading->input);
    for (char *line; (line = lines_next(&folded.lines));)
        TRY(read_line(&folded, line));
    drop_titles(&folded);
    weights_add(reading->builder, &folded.samples, "");
    importer_note_skipped_lines(&folded.importer);
    if (folded.lines_read > 1 && folded.lines_of_two_numbers == folded.lines_read)
        builder_note(reading->builder, "To compare two runs, give both files to `dwell diff`.",
                     "%s: each line ends in two numbers, as in a difference of two profiles. The "
                     "last was taken for the cost, and the other for a part of the name.",
                     reading->input->name);
    return NULL;
}

const struct format folded_format = {"folded", sniff, read_folded};
