// A file or pipe, read front to back through a window. Nothing is mapped, so a file that shrinks
// while it is read merely ends early.
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/vec.h"

struct input {
    const char *name; // for messages
    uint64_t offset;  // of the first byte not yet skipped
    int descriptor;
    int read_errno;
    bool ended;
    VEC(uint8_t) window;
    size_t skipped; // bytes at the front of the window that are done with
};

// "-" is standard input. The path must outlive the input.
MUST_USE struct error *input_open(struct input *input, const char *path);
// Reports any read that failed since the input was opened.
MUST_USE struct error *input_close(struct input *input);

// The bytes ahead: at least `wanted` of them, unless the input ends first. They are valid until
// the next peek.
struct bytes input_peek(struct input *input, size_t wanted);
// Moves past bytes that the last peek returned.
void input_skip(struct input *input, size_t size);
