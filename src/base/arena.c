#include "base/arena.h"

#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_SIZE = 32 * 1024 };

struct arena_chunk {
    struct arena_chunk *older;
    uint64_t words[];
};

void arena_deinit(struct arena *arena)
{
    for (struct arena_chunk *chunk = arena->newest, *older; chunk; chunk = older) {
        older = chunk->older;
        free(chunk);
    }
    *arena = (struct arena){0};
}

static void *take(struct arena *arena, size_t size, size_t alignment)
{
    size_t padding = -(uintptr_t)arena->free & (alignment - 1);
    if (!arena->newest || size + padding > arena->room) {
        size_t room = MAX(size, (size_t)CHUNK_SIZE);
        struct arena_chunk *chunk = memory_resize(NULL, 1, sizeof *chunk + room);
        chunk->older = arena->newest;
        *arena = (struct arena){chunk, (char *)chunk->words, room};
        padding = 0;
    }
    char *block = arena->free + padding;
    arena->free = block + size;
    arena->room -= size + padding;
    return block;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = take(arena, size, sizeof(uint64_t));
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_copy_string(struct arena *arena, const char *text, size_t length)
{
    char *copy = memcpy(take(arena, length + 1, 1), text, length);
    copy[length] = '\0';
    return copy;
}
