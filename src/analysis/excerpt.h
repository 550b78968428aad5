// What the filters keep, as a profile of its own, for outputs that hold every metric.
#pragma once

#include "analysis/selection.h"

// The excerpt is the caller's, and its metrics have the same ids as the original's.
MUST_USE struct error *excerpt_make(const struct selection *selection, struct profile **result);
