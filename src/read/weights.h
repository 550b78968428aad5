// Samples from a source that gives each a weight, and does not say what one sample stands for.
// A zeroed list is empty.
#pragma once

#include "profile/builder.h"

typedef VEC(struct weighed {
    struct sample sample;
    double weight;
}) weighed_vec;

// Gives them to the builder, in "nanoseconds", "bytes" or "", which is most often samples. If all
// weights are multiples of a large number, that is taken for the period. Weights that are not whole
// numbers are kept in thousandths.
void weights_add(struct builder *builder, const weighed_vec *samples, const char *unit);

void note_unknown_samples(struct builder *builder);
