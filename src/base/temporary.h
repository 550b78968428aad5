// Files that are being written under a private name, to be renamed once they are whole. They are
// kept on a list, so that a sudden end leaves none behind. Only one thread may make them.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Makes one in the folder of `destination`. Returns a descriptor, or -1 with errno set.
int temporary_open(const char *destination, char **path);
// Takes it off the list and frees the path, which may be NULL. The file stays.
void temporary_forget(char *path);
// Safe in a signal handler. The child of a fork removes only its own.
void temporary_remove_all(void);

// The permissions of the file that is to be replaced, or else those of a new one.
mode_t temporary_final_mode(const char *destination, bool is_private);
