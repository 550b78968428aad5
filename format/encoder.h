// Writes one block of a capture into a buffer that the caller supplies. Freestanding: no heap, no
// libc, and the same bytes from every word size and byte order.
#ifndef DWELL_FORMAT_ENCODER_H
#define DWELL_FORMAT_ENCODER_H

#include "format/capture.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dwell_block {
    uint8_t *start;
    uint8_t *at;
    uint8_t *limit; // where the payload must end to leave room for the checksum
};

// Must give the CRC-32 of zlib and Ethernet.
typedef uint32_t dwell_checksum_function(const uint8_t *bytes, size_t size);

// Starts an empty block. `size` covers header and checksum, and is at most DWELL_LARGEST_BLOCK.
static inline void dwell_block_open(struct dwell_block *block, uint8_t *buffer, size_t size)
{
    block->start = buffer;
    block->at = buffer + DWELL_HEADER_SIZE;
    block->limit = buffer + size - DWELL_CHECKSUM_SIZE;
}

static inline bool dwell_block_is_empty(const struct dwell_block *block)
{
    return block->at == block->start + DWELL_HEADER_SIZE;
}

// The dwell_put functions do not check for room: ask once for a whole record.
static inline bool dwell_block_has_room(const struct dwell_block *block, size_t size)
{
    return size <= (size_t)(block->limit - block->at);
}

static inline void dwell_put_byte(struct dwell_block *block, uint8_t byte)
{
    *block->at++ = byte;
}

static inline void dwell_put_varint(struct dwell_block *block, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        dwell_put_byte(block, (uint8_t)(value | 0x80));
    dwell_put_byte(block, (uint8_t)value);
}

static inline void dwell_put_zigzag(struct dwell_block *block, int64_t value)
{
    dwell_put_varint(block, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

// Writes `value` as a step from `*previous`, which it then replaces.
static inline void dwell_put_delta(struct dwell_block *block, uint64_t *previous, uint64_t value)
{
    dwell_put_zigzag(block, (int64_t)(value - *previous));
    *previous = value;
}

struct dwell_record {
    const uint64_t *numbers;
    unsigned number_count;
    const char *const *texts;
    unsigned text_count;
};

// Longer texts are cut, so that any record fits the largest block.
static inline size_t dwell_text_length(const struct dwell_record *record, unsigned text)
{
    size_t length = 0, longest = record->text_count == 1 ? 64000 : 9000;
    while (length < longest && record->texts[text][length])
        length++;
    return length;
}

// An upper bound.
static inline size_t dwell_record_size(const struct dwell_record *record)
{
    size_t size = 1 + (record->number_count + record->text_count) * DWELL_LARGEST_VARINT;
    for (unsigned i = 0; i < record->text_count; i++)
        size += dwell_text_length(record, i);
    return size;
}

static inline void dwell_put_record(struct dwell_block *block, const struct dwell_record *record)
{
    dwell_put_byte(block,
                   (uint8_t)(record->number_count << DWELL_SHAPE_TEXT_BITS | record->text_count));
    for (unsigned i = 0; i < record->number_count; i++)
        dwell_put_varint(block, record->numbers[i]);
    for (unsigned i = 0; i < record->text_count; i++) {
        size_t length = dwell_text_length(record, i);
        dwell_put_varint(block, length);
        for (size_t at = 0; at < length; at++)
            dwell_put_byte(block, (uint8_t)record->texts[i][at]);
    }
}

// A checksum that needs no table, for writers that have no faster one.
static inline uint32_t dwell_checksum(const uint8_t *bytes, size_t size)
{
    uint32_t remainder = UINT32_MAX;
    while (size--) {
        remainder ^= *bytes++;
        for (int bit = 0; bit < 8; bit++)
            remainder = remainder >> 1 ^ (remainder & 1 ? UINT32_C(0xedb88320) : 0);
    }
    return ~remainder;
}

static inline void dwell_store_little_endian(uint8_t *at, uint32_t value, unsigned size)
{
    for (; size--; value >>= 8)
        *at++ = (uint8_t)value;
}

// Fills in the header and the checksum. Returns how many bytes to send from `block->start`.
static inline size_t dwell_block_seal(struct dwell_block *block, enum dwell_block_kind kind,
                                      uint8_t stream, uint16_t sequence,
                                      dwell_checksum_function *checksum)
{
    uint8_t *header = block->start;
    size_t size = (size_t)(block->at - header);
    for (unsigned i = 0; i < DWELL_SYNC_SIZE; i++)
        header[i] = (uint8_t)DWELL_SYNC[i];
    header[DWELL_HEADER_VERSION_AT] = DWELL_FORMAT_VERSION;
    header[DWELL_HEADER_KIND_AT] = (uint8_t)kind;
    header[DWELL_HEADER_STREAM_AT] = stream;
    dwell_store_little_endian(header + DWELL_HEADER_SEQUENCE_AT, sequence, 2);
    dwell_store_little_endian(header + DWELL_HEADER_LENGTH_AT, (uint32_t)size - DWELL_HEADER_SIZE,
                              2);
    dwell_store_little_endian(block->at, checksum(header, size), DWELL_CHECKSUM_SIZE);
    return size + DWELL_CHECKSUM_SIZE;
}

#endif
