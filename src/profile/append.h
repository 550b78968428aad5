// Adds the runs of one profile to another.
#pragma once

#include "profile/builder.h"

// The profile must have been read without times, and the builder must have no range or level.
void builder_append(struct builder *builder, const struct profile *profile);
