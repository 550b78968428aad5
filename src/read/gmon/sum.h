// Adds up gmon files record by record, keeping their bins, so that the sum can be added to again.
#pragma once

#include "base/hash.h"
#include "read/gmon/file.h"

struct gmon_summed_histogram {
    uint64_t low, high;
    uint32_t bin_count;
    VEC(uint64_t) bins; // those past its end are empty
};

// A zeroed sum is empty.
struct gmon_sum {
    uint8_t word_size;
    bool big_endian;
    uint32_t rate;
    char unit[GMON_UNIT_SIZE + 1];
    VEC(struct gmon_summed_histogram) histograms;
    VEC(struct gmon_arc) arcs;
    VEC(struct gmon_block) blocks;
    struct hash_index histogram_index, arc_index, block_index;
};

void gmon_sum_deinit(struct gmon_sum *sum);

// `slide` is taken off every address. Refuses a file that no single gmon file can hold together
// with those before it. `name` is for messages.
MUST_USE struct error *gmon_sum_add(struct gmon_sum *sum, const char *name,
                                    const struct gmon_file *file, uint64_t slide);
