// A binary's code as gprof sees it: cut at each symbol that the policy keeps, and perhaps at each
// line, into parts that run up to the next cut. Each part is a function of the profile, and the
// parts' locations follow each other in the order of their addresses.
#pragma once

#include "symbols/binary.h"
#include "symbols/policy.h"

struct partition {
    location_id first;
    uint32_t count;
    bool has_lines; // or each part is a whole function
    uint64_t end;   // of the last part
};

struct partition partition_code(struct builder *builder, module_id module, struct binary *binary,
                                struct symbol_policy policy);

// How many parts start at or before the address.
uint32_t partition_count_up_to(struct partition partition, const struct profile *profile,
                               uint64_t address);
// The part that holds the address, or 0.
location_id partition_find(struct partition partition, const struct profile *profile,
                           uint64_t address);
// The part at which the function of this one starts.
location_id partition_entry(const struct profile *profile, location_id part);
