// The lines of a text file, however it was saved: ending in LF, CRLF, CR or, the last, in nothing;
// in UTF-8 or UTF-16, which is told by its byte-order mark. Memory follows the longest line.
#pragma once

#include "base/input.h"
#include "base/text.h"

enum text_encoding { ENCODING_UTF8, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG };

struct lines {
    struct input *input;
    enum text_encoding encoding;
    uint8_t line_end;
    text_buffer line;  // the current one; its count includes any NULs that the file holds
    uint64_t number;   // of the current line, from 1
    bool has_line_end; // if not, the file may have been cut short
};

// Starts at the input's position. The input must outlive the lines.
void lines_init(struct lines *lines, struct input *input);
void lines_deinit(struct lines *lines);

// The next line in UTF-8, without its end, or NULL. The caller may change it until the next call.
char *lines_next(struct lines *lines);
