// How dwell ends when it cannot return an error: with a message, and with no temporary file left.
#pragma once

void sudden_ends_prepare(void);
