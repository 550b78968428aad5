// A profile as sorted lines of text that hold no row numbers, so that two can be compared.
#pragma once

#include "profile/profile.h"

// Every field of every measurement, and of all that it refers to. Notes and the names
// of input files are left out. The text is the caller's.
char *profile_dump(const struct profile *profile);
// The samples alone, as drawn_profile.h draws them: "main;a 30\n". Threads and times are summed.
char *profile_stacks(const struct profile *profile);
// "problem cure\n" for each.
char *profile_notes(const struct profile *profile);

void assert_same_profile(const struct profile *actual, const struct profile *expected);
void assert_stacks(const struct profile *profile, const char *expected);
// With NULL, there must be no note at all.
void assert_note(const struct profile *profile, const char *part);

int64_t count_samples(const struct profile *profile);
// Of a metric that must exist.
int64_t total_cost(const struct profile *profile, const char *metric);
