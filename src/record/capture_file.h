// The file that a recording goes to. It is made under a temporary name, so that a program which
// never starts leaves the previous capture as it was.
#pragma once

#include "base/error.h"

struct capture_file {
    int descriptor;
    int displaced; // holds the former PATH.old until the end; 0 if there was none
    char *path;
    char *temporary; // NULL once it has its real name, and for devices and pipes
};

MUST_USE struct error *capture_file_open(struct capture_file *file, const char *path);
// Gives it its real name, and keeps the file that had that name as PATH.old.
MUST_USE struct error *capture_file_publish(struct capture_file *file);
// Removes it if it was never published. Returns 0 or an errno.
int capture_file_close(struct capture_file *file);
