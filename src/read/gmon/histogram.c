#include "read/gmon/histogram.h"

uint32_t gmon_bin_samples(const struct gmon_histogram *histogram, size_t bin)
{
    struct cursor in = {histogram->bins, bin * histogram->bin_size,
                        .big_endian = histogram->big_endian};
    return (uint32_t)cursor_uint(&in, histogram->bin_size);
}

uint64_t gmon_histogram_samples(const struct gmon_histogram *histogram)
{
    uint64_t samples = 0;
    for (size_t bin = 0; bin < gmon_bins_present(histogram); bin++)
        samples += gmon_bin_samples(histogram, bin);
    return samples;
}

static uint64_t divide_up(uint64_t dividend, uint64_t divisor)
{
    return dividend / divisor + (dividend % divisor != 0);
}

uint64_t gmon_bin_start(const struct gmon_histogram *histogram, size_t bin)
{
    if (histogram->scale)
        return histogram->low + 2 * divide_up((uint64_t)bin * GMON_SCALE_ONE, histogram->scale);
    uint64_t range = histogram->high - histogram->low, bins = histogram->bin_count;
    return histogram->low + range / bins * bin + divide_up(range % bins * bin, bins);
}

double gmon_halfwords_per_bin(const struct gmon_histogram *histogram)
{
    uint64_t halfwords = (histogram->high - histogram->low) / 2;
    return histogram->bin_count ? (double)halfwords / histogram->bin_count : 0;
}

// glibc wants a bin for every four bytes, rounds the table up to whole words, and derives the
// scale from that in single precision. The scale is then cut to an integer, so dividing the range
// evenly would place the later samples of a program up to a bin or two away from their code.
uint32_t gmon_glibc_scale(const struct gmon_histogram *histogram, unsigned word_size)
{
    uint64_t range = histogram->high - histogram->low;
    uint64_t table_size = (uint64_t)histogram->bin_count * GMON_BIN_SIZE;
    if (histogram->low % 4 || range % 4 || table_size >= range ||
        table_size - range / 2 >= word_size)
        return 0;
    float fraction = (float)table_size / (float)range;
    return (uint32_t)(fraction * GMON_SCALE_ONE);
}
