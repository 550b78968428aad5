#include "base/lines.h"

#include "base/limits.h"

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATES = 0x400, REPLACEMENT = 0xfffd };

enum { LOOK_AHEAD = 1 << 16 };

void lines_init(struct lines *lines, struct input *input)
{
    static const char *const marks[] = {[ENCODING_UTF8] = "\xef\xbb\xbf",
                                        [ENCODING_UTF16_LITTLE] = "\xff\xfe",
                                        [ENCODING_UTF16_BIG] = "\xfe\xff"};
    *lines = (struct lines){.input = input};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        size_t size = strlen(marks[i]);
        struct bytes start = input_peek(input, size);
        if (start.size >= size && memcmp(start.data, marks[i], size) == 0) {
            lines->encoding = (enum text_encoding)i;
            input_skip(input, size);
            break;
        }
    }
    struct bytes start = input_peek(input, LOOK_AHEAD);
    bool is_of_old_mac =
        !memchr(start.data, '\n', start.size) && memchr(start.data, '\r', start.size);
    lines->line_end = is_of_old_mac ? '\r' : '\n';
}

void lines_deinit(struct lines *lines)
{
    vec_deinit(&lines->line);
}

// The readers of a line return whether they found its end.
static bool read_utf8(struct lines *lines, struct bytes ahead)
{
    text_buffer *line = &lines->line;
    for (; ahead.size && line->count <= LIMIT_LINE_BYTES; ahead = input_peek(lines->input, 1)) {
        const uint8_t *end = memchr(ahead.data, lines->line_end, ahead.size);
        size_t length = end ? (size_t)(end - ahead.data) : ahead.size;
        vec_reserve(line, line->count + length + 1);
        memcpy(line->items + line->count, ahead.data, length);
        line->count += length;
        input_skip(lines->input, length + (end != NULL));
        if (end)
            return true;
    }
    return false;
}

// Takes at least one byte, if there is one.
static uint32_t decode_utf16(struct cursor *in)
{
    if (cursor_left(in) < 2) {
        cursor_skip(in, cursor_left(in));
        return REPLACEMENT;
    }
    uint32_t unit = cursor_u16(in);
    if (unit - HIGH_SURROGATE >= 2 * SURROGATES)
        return unit;
    struct cursor after = *in;
    uint32_t high = unit - HIGH_SURROGATE, low = (uint32_t)cursor_u16(&after) - LOW_SURROGATE;
    if (high >= SURROGATES || low >= SURROGATES)
        return REPLACEMENT;
    *in = after;
    return 0x10000 + high * SURROGATES + low;
}

static void append_utf8(text_buffer *text, uint32_t character)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    vec_push(text, (char)(leads[more] | character >> 6 * more));
    while (more--)
        vec_push(text, (char)(0x80 | (character >> 6 * more & 0x3f)));
}

static bool read_utf16(struct lines *lines)
{
    for (struct bytes ahead;
         lines->line.count <= LIMIT_LINE_BYTES && (ahead = input_peek(lines->input, 4)).size;) {
        struct cursor in = {ahead, .big_endian = lines->encoding == ENCODING_UTF16_BIG};
        uint32_t character = decode_utf16(&in);
        input_skip(lines->input, in.at);
        if (character == lines->line_end)
            return true;
        append_utf8(&lines->line, character);
    }
    return false;
}

char *lines_next(struct lines *lines)
{
    text_buffer *line = &lines->line;
    line->count = 0;
    struct bytes ahead = input_peek(lines->input, 1);
    if (ahead.size == 0)
        return NULL;
    lines->has_line_end =
        lines->encoding == ENCODING_UTF8 ? read_utf8(lines, ahead) : read_utf16(lines);
    lines->number++;
    if (line->count > LIMIT_LINE_BYTES) {
        input_refuse(lines->input, "bytes in one line", LIMIT_LINE_BYTES);
        return NULL;
    }
    while (line->count && vec_last(line) == '\r')
        line->count--;
    return text_string(line);
}
