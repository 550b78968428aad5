// Checks a finished recording against the system's own accounts of the program, and against its
// binaries, and writes down what the samples could not see.
#pragma once

#include "record/processes.h"

#include <sys/resource.h>

void accounts_settle(const struct processes *processes, const struct rusage *usage);
