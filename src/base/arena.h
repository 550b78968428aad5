// Many small allocations that never move and are freed together. A zeroed arena is empty.
#pragma once

#include <stddef.h>

struct arena {
    struct arena_chunk *newest;
    char *free;
    size_t room;
};

void arena_deinit(struct arena *arena);

// The copy is aligned for any integer or pointer. `bytes` may be NULL when `size` is 0.
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
// The copy ends in a NUL, which `length` does not count.
char *arena_copy_string(struct arena *arena, const char *text, size_t length);
