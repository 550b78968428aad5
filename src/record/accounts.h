// Checks a finished recording against the system's own accounts of the program, and against its
// binaries, and writes down what the samples could not see.
#pragma once

#include "record/session.h"

#include <sys/resource.h>

void accounts_settle(struct session *session, const struct rusage *usage);
