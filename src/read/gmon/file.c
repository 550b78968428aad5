#include "read/gmon/dialects.h"

void gmon_file_deinit(struct gmon_file *file)
{
    vec_deinit(&file->histograms);
    vec_deinit(&file->arcs);
}

bool gmon_file_sniff(struct bytes start)
{
    return gmon_is_tagged(start) || gmon_is_bsd(start);
}

struct error *gmon_file_parse(const char *name, struct bytes bytes, struct gmon_file *file)
{
    *file = (struct gmon_file){0};
    if (gmon_is_tagged(bytes))
        gmon_parse_tagged(bytes, file);
    else
        gmon_parse_bsd(bytes, file);
    if (file->damage)
        return error_failure("%s: byte %zu: %s; run the program again for a new gmon.out, and "
                             "copy that as a binary file",
                             name, file->understood, file->damage);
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
