// The BSD dialects, as the BSDs, Cygwin, MinGW, the PS Vita and most firmware write them.
#include "read/gmon/dialects.h"

// One guess at a file's layout, and what its header says if the guess is right.
struct header {
    struct cursor in; // at the first bin
    uint8_t word_size;
    uint64_t low, high;
    uint32_t size;
    bool has_version;
    uint32_t rate;
};

static struct header read_header(struct bytes bytes, uint8_t word_size, bool big_endian)
{
    struct header header = {{.bytes = bytes, .big_endian = big_endian}, .word_size = word_size};
    header.low = cursor_uint(&header.in, word_size);
    header.high = cursor_uint(&header.in, word_size);
    header.size = cursor_u32(&header.in);
    struct cursor ahead = header.in;
    header.has_version = cursor_u32(&ahead) == GMON_BSD_VERSION;
    if (header.has_version) {
        header.rate = cursor_u32(&ahead);
        cursor_skip(&ahead, GMON_SPARE_SIZE);
        header.in = ahead;
    }
    return header;
}

// The old header has no mark. All that shows it is a bin for every 2, 4, 8 or 16 bytes of code.
static bool bins_span_range(const struct header *header)
{
    if (header->in.failed || header->high <= header->low || header->size <= header->in.at)
        return false;
    uint64_t range = header->high - header->low, table_size = header->size - header->in.at;
    for (unsigned fraction = 1; fraction <= 8; fraction *= 2)
        if (table_size % GMON_BIN_SIZE == 0 && table_size - range / fraction <= GMON_BIN_SIZE)
            return true;
    return false;
}

static bool is_old_header(struct header *header)
{
    if (!bins_span_range(header) && header->word_size == 8)
        cursor_skip(&header->in, 4); // Alpha's padding
    return bins_span_range(header);
}

static bool has_version(struct header *header)
{
    return header->has_version;
}

// Too little to tell a file by, but enough to choose a layout once the user has named the dialect.
static bool could_be_old_header(struct header *header)
{
    return !header->in.failed && header->low < header->high && header->size >= header->in.at &&
           header->size <= header->in.bytes.size;
}

static bool is_allowed(const struct header *header, const struct gmon_options *options)
{
    return (!options->word_size || options->word_size == header->word_size) &&
           options->byte_order != (header->in.big_endian ? GMON_LITTLE_ENDIAN : GMON_BIG_ENDIAN);
}

static bool find_header_that(bool (*fits)(struct header *), struct bytes bytes,
                             const struct gmon_options *options, struct header *header)
{
    for (int guess = 0; guess < 4; guess++) {
        *header = read_header(bytes, guess & 2 ? 8 : 4, guess & 1);
        if (is_allowed(header, options) && fits(header))
            return true;
    }
    return false;
}

static bool find_header(struct bytes bytes, const struct gmon_options *options,
                        struct header *header)
{
    if (options->dialect == GMON_OLD_BSD)
        return find_header_that(is_old_header, bytes, options, header) ||
               find_header_that(could_be_old_header, bytes, options, header);
    return find_header_that(has_version, bytes, options, header) ||
           (!options->dialect && find_header_that(is_old_header, bytes, options, header));
}

bool gmon_is_bsd(struct bytes start)
{
    struct header header;
    return find_header(start, &(struct gmon_options){0}, &header);
}

// The Vita's runtime has a 32-bit bin for every four bytes, which takes the same room as a 16-bit
// bin for every two. Its rate and its odd first address tell them apart.
static bool is_from_vita(const struct header *header)
{
    uint64_t range = header->high - header->low, table_size = header->size - header->in.at;
    return header->word_size == 4 && header->rate == GMON_VITA_RATE && header->low % 2 &&
           table_size - range < GMON_VITA_BIN_SIZE;
}

static void parse_histogram(struct header *header, const struct gmon_options *options,
                            struct gmon_file *file)
{
    struct gmon_histogram histogram = {header->low, header->high, .rate = header->rate,
                                       .bin_size = file->bin_size};
    bool may_be_vitas =
        (!options->dialect || options->dialect == GMON_44BSD) && options->bin_size != GMON_BIN_SIZE;
    if (options->dialect == GMON_VITA || (may_be_vitas && is_from_vita(header))) {
        file->dialect = "PS Vita";
        file->bin_size = histogram.bin_size = GMON_VITA_BIN_SIZE;
        histogram.scale = GMON_SCALE_ONE / 2;
    }
    uint32_t table_size = header->size - (uint32_t)header->in.at;
    histogram.bin_count = table_size / histogram.bin_size;
    gmon_take_bins(&header->in, histogram, file);
    cursor_skip(&header->in, table_size % histogram.bin_size);
}

static void parse_arcs(struct cursor *in, struct gmon_file *file)
{
    while (cursor_left(in)) {
        struct gmon_arc arc;
        arc.from = cursor_uint(in, file->word_size);
        arc.callee = cursor_uint(in, file->word_size);
        arc.calls = cursor_uint(in, file->word_size);
        if (in->failed) {
            file->cut_in = "a call count";
        } else {
            vec_push(&file->arcs, arc);
            file->understood = in->at;
        }
    }
}

// 64-bit MinGW follows a 32-bit count with padding that it never clears, so the same junk tops
// every count. True 64-bit counts do not all agree up there.
static bool has_junk_above_counts(const struct gmon_file *file, enum gmon_dialect dialect)
{
    if (dialect == GMON_MINGW || dialect == GMON_CYGWIN)
        return dialect == GMON_MINGW;
    vec_each (arc, &file->arcs)
        if (arc->calls >> 32 != file->arcs.items[0].calls >> 32)
            return false;
    return !file->big_endian;
}

void gmon_parse_bsd(struct bytes bytes, const struct gmon_options *options, struct gmon_file *file)
{
    struct header header;
    if (!find_header(bytes, options, &header)) {
        file->damage = "the header has another layout";
        return;
    }
    *file = (struct gmon_file){.dialect = header.has_version ? "4.4BSD" : "old BSD",
                               .has_bsd_header = true,
                               .word_size = header.word_size,
                               .bin_size = options->bin_size ? options->bin_size : GMON_BIN_SIZE,
                               .big_endian = header.in.big_endian,
                               .from_step = 4,
                               .unit = GMON_TIME_UNIT};
    if (header.in.failed) {
        file->cut_in = "the header";
    } else if (header.high < header.low || header.size < header.in.at) {
        file->damage = "the header makes no sense";
    } else {
        parse_histogram(&header, options, file);
        if (!file->cut_in)
            parse_arcs(&header.in, file);
        if (has_junk_above_counts(file, options->dialect))
            vec_each (arc, &file->arcs)
                arc->calls &= UINT32_MAX;
    }
}
