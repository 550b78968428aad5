#include "read/gmon/sum.h"

#include "base/text.h"
#include "read/gmon/histogram.h"

void gmon_sum_deinit(struct gmon_sum *sum)
{
    vec_each (histogram, &sum->histograms)
        vec_deinit(&histogram->bins);
    vec_deinit(&sum->histograms);
    vec_deinit(&sum->arcs);
    vec_deinit(&sum->blocks);
    hash_index_deinit(&sum->histogram_index);
    hash_index_deinit(&sum->arc_index);
    hash_index_deinit(&sum->block_index);
}

static void increase(uint64_t *count, uint64_t more)
{
    *count += MIN(more, UINT64_MAX - *count);
}

static bool overlaps_another(const struct gmon_sum *sum, const struct gmon_summed_histogram *range)
{
    vec_each (other, &sum->histograms)
        if (other != range && other->low < range->high && range->low < other->high)
            return true;
    return false;
}

// Returns how the histogram differs from those before it, or NULL.
static const char *add_histogram(struct gmon_sum *sum, const struct gmon_file *file,
                                 const struct gmon_histogram *histogram, uint64_t slide)
{
    uint32_t rate = histogram->rate ? histogram->rate : GMON_USUAL_RATE;
    if (sum->rate && (sum->rate != rate || !string_equals(sum->unit, file->unit)))
        return "was sampled at another rate";
    sum->rate = rate;
    memcpy(sum->unit, file->unit, sizeof sum->unit);

    size_t known = sum->histograms.count, present = gmon_bins_present(histogram);
    struct gmon_summed_histogram shape = {histogram->low - slide, histogram->high - slide,
                                          .bin_count = histogram->bin_count};
    uint32_t row = hash_intern(&sum->histogram_index, &sum->histograms, &shape, bin_count);
    struct gmon_summed_histogram *summed = &sum->histograms.items[row];
    if (row == known && overlaps_another(sum, summed))
        return "covers other addresses";
    vec_extend_to(&summed->bins, present);
    for (size_t bin = 0; bin < present; bin++)
        increase(&summed->bins.items[bin], gmon_bin_samples(histogram, bin));
    return NULL;
}

static void add_counts(struct gmon_sum *sum, const struct gmon_file *file, uint64_t slide)
{
    vec_each (arc, &file->arcs) {
        struct gmon_arc ends = {arc->from - slide, arc->callee - slide, 0};
        uint32_t row = hash_intern(&sum->arc_index, &sum->arcs, &ends, callee);
        increase(&sum->arcs.items[row].calls, arc->calls);
    }
    vec_each (block, &file->blocks) {
        struct gmon_block start = {block->address - slide, 0};
        uint32_t row = hash_intern(&sum->block_index, &sum->blocks, &start, address);
        increase(&sum->blocks.items[row].executions, block->executions);
    }
}

static struct error *refuse(const char *name, const char *difference)
{
    return error_failure("%s %s than the profiles before it, so no one file can hold their sum; "
                         "add up only runs of one build",
                         name, difference);
}

struct error *gmon_sum_add(struct gmon_sum *sum, const char *name, const struct gmon_file *file,
                           uint64_t slide)
{
    if (file->cut_in)
        return error_failure("%s is cut short in %s, which the sum would hide; leave it out", name,
                             file->cut_in);
    if (!file->histograms.count && !file->arcs.count && !file->blocks.count)
        return NULL;
    if (sum->word_size &&
        (sum->word_size != file->word_size || sum->big_endian != file->big_endian))
        return refuse(name, "is from another kind of processor");
    sum->word_size = file->word_size;
    sum->big_endian = file->big_endian;
    vec_each (histogram, &file->histograms) {
        const char *difference = add_histogram(sum, file, histogram, slide);
        if (difference)
            return refuse(name, difference);
    }
    add_counts(sum, file, slide);
    return NULL;
}
