#include "export/gmon_writer.h"

#include "format/gmon.h"

#include <inttypes.h>

enum { MOST_REPEATS = 1 << 16 };

static void put(const struct gmon_writer *writer, uint64_t value, size_t size)
{
    uint8_t bytes[sizeof value];
    for (size_t i = 0; i < size; i++)
        bytes[writer->big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
    output_write(writer->output, bytes, size);
}

static void put_zeros(const struct gmon_writer *writer, uint64_t size)
{
    static const uint8_t zeros[4096];
    for (uint64_t left = size; left; left -= MIN(left, sizeof zeros))
        output_write(writer->output, zeros, MIN(left, sizeof zeros));
}

void gmon_write_header(const struct gmon_writer *writer)
{
    output_write(writer->output, GMON_MAGIC, GMON_MAGIC_SIZE);
    put(writer, GMON_VERSION, sizeof(uint32_t));
    put_zeros(writer, GMON_SPARE_SIZE);
}

static void put_histogram_header(const struct gmon_writer *writer, const struct gmon_bins *bins)
{
    size_t unit_size = strnlen(bins->unit, GMON_UNIT_SIZE);
    put(writer, GMON_TAG_HISTOGRAM, 1);
    put(writer, bins->low, writer->word_size);
    put(writer, bins->high, writer->word_size);
    put(writer, bins->count, sizeof bins->count);
    put(writer, bins->rate, sizeof bins->rate);
    output_write(writer->output, bins->unit, unit_size);
    put_zeros(writer, GMON_UNIT_SIZE - unit_size);
    output_write(writer->output, bins->unit, 1);
}

// Writes what each bin has beyond its first `written` samples. Returns whether more is left.
static bool put_layer(const struct gmon_writer *writer, const struct gmon_bins *bins,
                      uint64_t written)
{
    bool has_more = false;
    uint64_t next = 0;
    put_histogram_header(writer, bins);
    vec_each (hit, &bins->hits) {
        uint64_t left = hit->samples - MIN(hit->samples, written);
        put_zeros(writer, (hit->bin - next) * GMON_BIN_SIZE);
        put(writer, MIN(left, GMON_MOST_IN_BIN), GMON_BIN_SIZE);
        has_more |= left > GMON_MOST_IN_BIN;
        next = hit->bin + 1;
    }
    put_zeros(writer, (bins->count - next) * GMON_BIN_SIZE);
    return has_more;
}

void gmon_write_histogram(const struct gmon_writer *writer, const struct gmon_bins *bins)
{
    uint64_t written = 0;
    while (put_layer(writer, bins, written))
        written += GMON_MOST_IN_BIN;
}

static struct error *check_count(const struct gmon_writer *writer, uint64_t address, uint64_t count,
                                 uint64_t most_in_record)
{
    if (count / most_in_record < MOST_REPEATS)
        return NULL;
    return error_failure("%s: the count of %" PRIu64 " at 0x%" PRIx64 " is too large for gmon; "
                         "the profile is probably damaged",
                         writer->output->name, count, address);
}

struct error *gmon_write_arc(const struct gmon_writer *writer, uint64_t from, uint64_t callee,
                             uint64_t calls)
{
    TRY(check_count(writer, callee, calls, UINT32_MAX));
    for (uint64_t left = calls; left; left -= MIN(left, UINT32_MAX)) {
        put(writer, GMON_TAG_ARC, 1);
        put(writer, from, writer->word_size);
        put(writer, callee, writer->word_size);
        put(writer, MIN(left, UINT32_MAX), sizeof(uint32_t));
    }
    return NULL;
}

struct error *gmon_write_block(const struct gmon_writer *writer, uint64_t address,
                               uint64_t executions)
{
    uint64_t most = writer->word_size == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX;
    TRY(check_count(writer, address, executions, most));
    for (uint64_t left = executions; left; left -= MIN(left, most)) {
        put(writer, GMON_TAG_BLOCKS, 1);
        put(writer, 1, sizeof(uint32_t));
        put(writer, address, writer->word_size);
        put(writer, MIN(left, most), writer->word_size);
    }
    return NULL;
}
