#include "read/capture/blocks.h"

#include <sys/stat.h>
#include <zlib.h>

// Every false sync word costs a checksum of up to 64 KB. A file made of them must not take hours.
enum { VAIN_CHECKS_PER_BYTE = 64, VAIN_CHECKS_AT_FIRST = 64 << 20 };

// The size of the block that these bytes claim to start, or 0.
static size_t claimed_size(struct bytes bytes)
{
    struct cursor header = {bytes, .at = DWELL_HEADER_LENGTH_AT};
    if (bytes.size < DWELL_HEADER_SIZE || memcmp(bytes.data, DWELL_SYNC, DWELL_SYNC_SIZE) != 0)
        return 0;
    return DWELL_HEADER_SIZE + (size_t)cursor_u16(&header) + DWELL_CHECKSUM_SIZE;
}

static bool is_whole(struct bytes bytes, size_t size)
{
    if (size > bytes.size)
        return false;
    struct cursor checksum = {bytes, .at = size - DWELL_CHECKSUM_SIZE};
    return crc32(0, bytes.data, (uInt)checksum.at) == cursor_u32(&checksum);
}

// How far it is to the next byte that could start a block, not counting the first.
static size_t distance_to_candidate(struct bytes bytes)
{
    const uint8_t *found = memchr(bytes.data + 1, DWELL_SYNC[0], bytes.size - 1);
    return found ? (size_t)(found - bytes.data) : bytes.size;
}

static struct block describe(const uint8_t *header, size_t size)
{
    struct cursor sequence = {{header, size}, .at = DWELL_HEADER_SEQUENCE_AT};
    struct cursor checksum = {{header, size}, .at = size - DWELL_CHECKSUM_SIZE};
    return (struct block){
        .version = header[DWELL_HEADER_VERSION_AT],
        .kind = header[DWELL_HEADER_KIND_AT],
        .stream = header[DWELL_HEADER_STREAM_AT],
        .sequence = cursor_u16(&sequence),
        .checksum = cursor_u32(&checksum),
        .payload.bytes = {header + DWELL_HEADER_SIZE,
                          size - DWELL_HEADER_SIZE - DWELL_CHECKSUM_SIZE},
    };
}

static void count_strays(struct block_scanner *scanner, uint64_t start)
{
    if (!scanner->stray_bytes)
        scanner->first_stray_offset = start;
    scanner->stray_bytes += scanner->input->offset - start;
}

bool block_scanner_next(struct block_scanner *scanner, struct block *block)
{
    struct input *input = scanner->input;
    uint64_t start = input->offset;
    for (struct bytes bytes; (bytes = input_peek(input, DWELL_HEADER_SIZE)).size;) {
        size_t size = claimed_size(bytes);
        bool can_afford =
            scanner->checked_in_vain < VAIN_CHECKS_AT_FIRST + VAIN_CHECKS_PER_BYTE * input->offset;
        if (size && can_afford) {
            bytes = input_peek(input, size);
            if (is_whole(bytes, size)) {
                count_strays(scanner, start);
                *block = describe(bytes.data, size);
                block->offset = input->offset;
                scanner->ends_within_block = false;
                input_skip(input, size);
                return true;
            }
            scanner->checked_in_vain += size;
            scanner->ends_within_block |= size > bytes.size;
        }
        input_skip(input, distance_to_candidate(bytes));
    }
    count_strays(scanner, start);
    scanner->trailing_bytes = input->offset - start;
    return false;
}

static bool holds_block(struct bytes start, size_t *in_vain)
{
    while (start.size && *in_vain < VAIN_CHECKS_AT_FIRST) {
        size_t size = claimed_size(start), distance = distance_to_candidate(start);
        if (size && is_whole(start, size))
            return true;
        *in_vain += size;
        start = (struct bytes){start.data + distance, start.size - distance};
    }
    return false;
}

bool blocks_sniff(struct bytes start)
{
    return memcmp(start.data, DWELL_SYNC, MIN(start.size, DWELL_SYNC_SIZE)) == 0 ||
           holds_block(start, &(size_t){0});
}

bool blocks_seek(struct input *input)
{
    enum { WINDOW = 4 * DWELL_LARGEST_BLOCK, FURTHEST_IN_A_PIPE = 64 << 20 }; // which may not end
    struct stat file;
    bool is_file = fstat(input->descriptor, &file) == 0 && S_ISREG(file.st_mode);
    for (size_t in_vain = 0; is_file || input->offset < FURTHEST_IN_A_PIPE;) {
        struct bytes ahead = input_peek(input, WINDOW);
        if (holds_block(ahead, &in_vain))
            return true;
        if (ahead.size < WINDOW)
            break;
        input_skip(input, ahead.size - DWELL_LARGEST_BLOCK);
    }
    return false;
}
