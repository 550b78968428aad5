#include "read/gmon/dialects.h"

void gmon_file_deinit(struct gmon_file *file)
{
    vec_deinit(&file->histograms);
    vec_deinit(&file->arcs);
    vec_deinit(&file->blocks);
}

bool gmon_is_from_glibc(const struct gmon_file *file)
{
    return file->histograms.count == 1 && file->histograms.items[0].scale &&
           file->bin_size == GMON_BIN_SIZE;
}

bool gmon_file_sniff(struct bytes start)
{
    return gmon_is_tagged(start) || gmon_is_bsd(start);
}

static bool overrides_layout(const struct gmon_options *options)
{
    return options->dialect || options->byte_order || options->word_size || options->bin_size;
}

struct error *gmon_file_parse(const char *name, struct bytes bytes,
                              const struct gmon_options *options, struct gmon_file *file)
{
    *file = (struct gmon_file){0};
    if (options->dialect ? options->dialect < GMON_OLD_BSD : gmon_is_tagged(bytes))
        gmon_parse_tagged(bytes, options, file);
    else
        gmon_parse_bsd(bytes, options, file);
    if (file->damage)
        return error_failure("%s: byte %zu: %s; %s", name, file->understood, file->damage,
                             overrides_layout(options)
                                 ? "try it without the options that give its layout"
                                 : "run the program again for a new gmon.out, and copy that as a "
                                   "binary file");
    if (options->rate)
        vec_each (histogram, &file->histograms)
            histogram->rate = options->rate;
    return NULL;
}

void gmon_take_bins(struct cursor *in, struct gmon_histogram histogram, struct gmon_file *file)
{
    uint64_t size = (uint64_t)histogram.bin_count * histogram.bin_size;
    if (size > cursor_left(in))
        file->cut_in = "a histogram";
    histogram.bins = cursor_bytes(in, MIN(size, cursor_left(in)));
    histogram.big_endian = in->big_endian;
    vec_push(&file->histograms, histogram);
    file->understood = in->at;
}
