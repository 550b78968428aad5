// The one check that every profile passes, whichever reader made it. After it, analyses follow
// ids and add up costs without checking either.
#pragma once

#include "base/error.h"
#include "profile/profile.h"

MUST_USE struct error *profile_validate(const struct profile *profile);
