// The builder's own state for zones and points. builder.h declares what readers call.
#pragma once

#include "base/hash.h"

struct builder;

struct zone_builder {
    VEC(struct zone_stack) stacks; // by thread
    struct hash_index zone_sums, point_sums;
};

void zone_builder_deinit(struct zone_builder *zones);
// Ends what is still open, and closes up the rows of zones that were left out.
void zone_builder_finish(struct builder *builder);
