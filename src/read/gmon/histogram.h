// What a histogram's bins hold, and which addresses each stands for.
#pragma once

#include "read/gmon/file.h"

// How many bins the file really has.
static inline size_t gmon_bins_present(const struct gmon_histogram *histogram)
{
    return histogram->bins.size / histogram->bin_size;
}

uint32_t gmon_bin_samples(const struct gmon_histogram *histogram, size_t bin);
uint64_t gmon_histogram_samples(const struct gmon_histogram *histogram);
// A bin ends where the next one starts, so `bin` may be one past the last.
uint64_t gmon_bin_start(const struct gmon_histogram *histogram, size_t bin);
// gprof's measure of a bin, which takes no heed of `scale`.
double gmon_halfwords_per_bin(const struct gmon_histogram *histogram);

// The scale that glibc gave profil(), if the histogram has the shape of one of glibc's; else 0.
uint32_t gmon_glibc_scale(const struct gmon_histogram *histogram, unsigned word_size);
