// The call paths of every metric in one table, as pprof's samples need them.
#pragma once

#include "export/paths.h"

struct pprof_table {
    struct paths paths; // its tree has the nodes of all columns, and the totals of the last
    VEC(struct pprof_column {
        const char *name, *unit;
        i64_vec values; // by node
    }) columns;
};

// With `most_stacks`, threads are summed, and the cheapest stacks are charged to their callers.
// `table` must not move afterwards.
void pprof_table_init(struct pprof_table *table, const struct export_job *job);
void pprof_table_deinit(struct pprof_table *table);

bool pprof_table_has_cost(const struct pprof_table *table, node_id node);
