#include "read/advice.h"
#include "read/capture/blocks.h"
#include "read/entries.h"
#include "read/reader.h"

#include "base/path.h"
#include "base/text.h"

#include <unistd.h>

// Enough to find the first whole block of a capture whose start is damaged.
enum { SNIFF_SIZE = 2 * DWELL_LARGEST_BLOCK };

// Formats with a sure mark at their start come before those that must be searched for,
// and text that has no mark at all comes last.
static const struct format *const formats[] = {
    &gmon_format,        &perf_data_format, &gperftools_format,  &callgrind_format, &symbian_format,
    &symbian_log_format, &words_format,     &capture_format,     &pprof_format,     &vtune_format,
    &speedscope_format,  &chrome_format,    &perf_script_format, &folded_format,
};

run_id reading_add_run(const struct reading *reading, struct run run)
{
    run.source = builder_string(reading->builder, reading->input->name);
    run.format = builder_string(reading->builder, reading->format->name);
    run.has_plain_arcs |= reading->format != &capture_format && reading->format != &words_format;
    return builder_add_run(reading->builder, run);
}

// For an input whose start is of no format: a capture may lie further in.
static struct error *search_or_explain(struct reading reading, struct bytes start)
{
    const char *name = reading.input->name;
    if (start.size == 0)
        return error_failure("%s: it is empty; make a profile with `dwell record -- PROGRAM`",
                             name);
    TRY(advise_on_profile(name, start));
    reading.format = &capture_format;
    if (blocks_seek(reading.input))
        return reading.format->read(&reading);
    return error_failure("%s: not a profile that dwell can read; give a capture made by "
                         "`dwell record`, a gmon.out, or a file of Callgrind, perf, pprof, VTune, "
                         "speedscope, Chrome's tracing or folded stacks",
                         name);
}

static struct error *read_any_format(struct reading reading)
{
    struct bytes start = input_peek(reading.input, SNIFF_SIZE);
    for (size_t i = 0; start.size && i < COUNT_OF(formats); i++) {
        reading.format = formats[i];
        if (reading.format->sniff(start))
            return reading.format->read(&reading);
    }
    if (start.size && reading.options->gmon.dialect) { // the oldest has no mark to be told by
        reading.format = &gmon_format;
        return reading.format->read(&reading);
    }
    return search_or_explain(reading, start);
}

static struct error *explain_missing_gmon(const char *path, const struct read_options *options)
{
    if (!string_equals(path_base(path), "gmon.out") || access(path, F_OK) == 0)
        return NULL;
    AUTO_FREE char *folder = path_directory(path);
    AUTO_FREE char *advice = advise_on_missing_gmon(folder, &options->executables);
    return advice ? error_failure("%s: there is no such file; %s", path, advice) : NULL;
}

static struct error *add_executable(struct catalog *catalog, const char *path)
{
    TRY(advise_on_executable(path));
    return catalog_add_given(catalog, path);
}

static struct error *explain_cut(const struct reading *reading, struct error *format_error)
{
    const char *name = reading->input->name;
    if (!format_error) {
        builder_note(reading->builder, "Copy or compress it again.",
                     "The compressed data of %s is cut short, so some costs may be missing.", name);
        return NULL;
    }
    error_destroy(format_error);
    return error_failure("%s: its compressed data is cut short, and what is left cannot be read; "
                         "copy or compress it again",
                         name);
}

static struct error *read_file(const char *path, struct reading reading)
{
    TRY(explain_missing_gmon(path, reading.options));
    struct input input;
    TRY(input_open(&input, path));
    reading.input = &input;
    input.progress = reading.options->progress;
    input_decompress(&input);
    struct error *format_error = read_any_format(reading);
    input_verify(&input);
    if (input.is_cut)
        format_error = explain_cut(&reading, format_error);
    struct error *input_error = input_close(&input);
    if (!input_error)
        return format_error;
    error_destroy(format_error); // it would only follow from the failed read
    return input_error;
}

struct error *read_profile(const string_vec *paths, const struct read_options *options,
                           struct profile **profile)
{
    CLEANUP(catalog_deinit) struct catalog catalog = {0};
    CLEANUP(builder_deinit) struct builder builder;
    builder_init(&builder, options->detail);
    vec_each (listing, &options->listings)
        TRY(catalog_add_listing(&catalog, &builder, *listing));
    vec_each (executable, &options->executables)
        TRY(add_executable(&catalog, *executable));

    struct reading reading = {.builder = &builder, .catalog = &catalog, .options = options};
    vec_each (path, paths)
        TRY(read_file(*path, reading));
    catalog_name_locations(&catalog, &builder);
    builder_name_the_rest(&builder);
    entries_resolve(&builder);
    return builder_finish(&builder, profile);
}
