// Finds a source file that may have moved since it was compiled.
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct source_map {
    char *from, *to;
};

// A zeroed search looks only where the file was, and in the current folder.
struct source_search {
    VEC(char *) folders;
    VEC(struct source_map) maps;
};

void source_search_deinit(struct source_search *search);

// Folders are separated by colons, as in PATH.
void source_search_add_folders(struct source_search *search, const char *list);
// "OLD=NEW": what was compiled in the folder OLD is now in NEW.
MUST_USE struct error *source_search_add_map(struct source_search *search, const char *map);

// Tries each map, then the path itself, then each folder and the current one with ever shorter
// tails of the path: for /a/b/c.c those are a/b/c.c, b/c.c and c.c. Only a regular file will do.
// The result is the caller's, or NULL.
char *source_search_find(const struct source_search *search, const char *recorded_path);
