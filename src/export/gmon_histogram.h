// Turns the costs at a program's addresses into gmon's histogram.
#pragma once

#include "export/export.h"
#include "export/gmon_writer.h"

struct code_cost {
    uint64_t address;
    function_id function; // the one that was compiled there
    int64_t cost;         // 0 where code is merely known to be
};

typedef VEC(struct code_cost) code_cost_vec;

// Reorders and changes `costs`.
void gmon_export_histogram(const struct export_job *job, const struct gmon_writer *writer,
                           code_cost_vec *costs);
