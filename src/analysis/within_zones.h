// Which samples were taken inside a zone.
#pragma once

#include "profile/profile.h"

// `is_chosen` is by label. The result is by sample, and the caller's: true where the sample's own
// thread was inside such a zone. The profile must have been read with times.
bool *samples_within_zones(const struct profile *profile, const uint8_t *is_chosen);
