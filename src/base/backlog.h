// Bytes that came in pieces, and wait for the rest of what they begin. A zeroed one is empty.
#pragma once

#include "base/cursor.h"
#include "base/vec.h"

typedef VEC(uint8_t) backlog;

// Valid until the backlog changes.
static inline struct bytes backlog_bytes(const backlog *log)
{
    return (struct bytes){log->items ? log->items : (const uint8_t *)"", log->count};
}

static inline void backlog_add(backlog *log, struct bytes bytes)
{
    size_t at = log->count;
    vec_extend_to(log, at + bytes.size);
    if (log->count > at)
        memcpy(log->items + at, bytes.data, bytes.size);
}

// Drops the first `size` bytes.
static inline void backlog_drop(backlog *log, size_t size)
{
    log->count -= size;
    if (size && log->items)
        memmove(log->items, log->items + size, log->count);
}
