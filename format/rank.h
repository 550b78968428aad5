// The rank that an MPI launcher or Slurm has given a process.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Returns 0 unless `entry` is `prefix` and then a rank.
static inline uint32_t dwell_parse_rank_plus_one(const char *entry, const char *prefix)
{
    while (*prefix)
        if (*entry++ != *prefix++)
            return 0;
    uint32_t rank = 0;
    const char *at = entry;
    for (; *at >= '0' && *at <= '9' && at - entry < 9; at++)
        rank = 10 * rank + (uint32_t)(*at - '0');
    return at == entry || *at ? 0 : rank + 1;
}

// Returns 0 if the environment gives none. Slurm comes last: under mpirun, it numbers the nodes.
static inline uint32_t dwell_rank_plus_one(char *const *environment)
{
    static const char *const prefixes[] = {
        "OMPI_COMM_WORLD_RANK=", "PMI_RANK=", "PMIX_RANK=", "SLURM_PROCID="};
    uint32_t found = 0;
    for (size_t i = 0; environment && i < sizeof prefixes / sizeof *prefixes; i++)
        for (char *const *entry = environment; *entry && !found; entry++)
            found = dwell_parse_rank_plus_one(*entry, prefixes[i]);
    return found;
}
