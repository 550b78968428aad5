// Writing JSON.
#pragma once

#include <stdio.h>

// Writes the text in quotes. Control characters are escaped, and so is "</", which could end a
// page's script. A byte that is not UTF-8 becomes U+FFFD.
void json_write_string(FILE *out, const char *text);
