#include "read/gmon/histogram.h"
#include "read/gmon/import.h"

#include "symbols/symbol_table.h"

static void diagnose_file(const struct gmon_import *import)
{
    const struct gmon_file *file = import->file;
    if (file->cut_in)
        builder_note(import->builder, "Copy it again, or run the program again with room on disk.",
                     "%s is cut short in %s, so all after byte %zu is missing.", import->name,
                     file->cut_in, file->understood);
    if (file->has_block_counts)
        builder_note(import->builder, "", "The basic-block counts in %s are left out.",
                     import->name);
}

static void diagnose_program(const struct gmon_import *import)
{
    const struct gmon_program *program = &import->program;
    if (!program->binary)
        builder_note(import->builder, "Give the program that wrote it with --exe.",
                     "%s holds only addresses, so its code has no names.", import->name);
    else if (program->misfit)
        builder_note(import->builder,
                     "Give the build that ran with --exe, or run this one for a new gmon.out.",
                     "%s does not seem to be the program that wrote %s: %s. Names may be wrong.",
                     program->binary->path, import->name, program->misfit);
}

static bool has_full_bin(const struct gmon_histogram *histogram)
{
    for (size_t bin = 0; bin < gmon_bins_present(histogram); bin++)
        if (histogram->bin_size == GMON_BIN_SIZE && gmon_bin_samples(histogram, bin) == UINT16_MAX)
            return true;
    return false;
}

static void diagnose_histogram(const struct gmon_import *import,
                               const struct gmon_histogram *histogram)
{
    if (histogram->rate == 0)
        builder_note(import->builder, "The shares hold at any rate.",
                     "%s does not state its sampling rate; times assume %d Hz.", import->name,
                     GMON_USUAL_RATE);
    if (has_full_bin(histogram))
        builder_note(import->builder, "Profile a shorter run, or sample more slowly.",
                     "A counter in %s is full, so the hottest code may have taken longer than "
                     "shown.",
                     import->name);
}

static void diagnose_emptiness(const struct gmon_import *import)
{
    bool has_samples = false;
    vec_each (histogram, &import->file->histograms)
        has_samples |= gmon_histogram_samples(histogram) > 0;
    if (!has_samples && !import->file->cut_in)
        builder_note(import->builder,
                     "Give it more work, or use `dwell record`, which samples libraries too.",
                     "%s holds no time: the program ended too soon, or spent its time waiting, "
                     "in the kernel or in shared libraries.",
                     import->name);
}

void gmon_diagnose(const struct gmon_import *import)
{
    diagnose_file(import);
    diagnose_program(import);
    vec_each (histogram, &import->file->histograms)
        diagnose_histogram(import, histogram);
    diagnose_emptiness(import);
}
