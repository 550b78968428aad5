#include "cli/gmon_flags.h"

#include <errno.h>

static const char *const dialects[] = {
    [GMON_ANY_DIALECT] = "auto", [GMON_GNU] = "gnu",      [GMON_OPENOCD] = "openocd",
    [GMON_OLD_BSD] = "bsd",      [GMON_44BSD] = "4.4bsd", [GMON_CYGWIN] = "cygwin",
    [GMON_MINGW] = "mingw",      [GMON_VITA] = "vita",    NULL,
};
static const char *const byte_orders[] = {
    [GMON_ANY_ORDER] = "auto", [GMON_LITTLE_ENDIAN] = "little", [GMON_BIG_ENDIAN] = "big", NULL};
static const char *const word_bits[] = {"auto", "32", "64", NULL};
static const char *const counter_bits[] = {"auto", "16", "32", NULL};

static struct {
    int dialect, byte_order, word_bits, counter_bits;
    int64_t rate;
    const char *slide;
} given;

const struct cli_option gmon_flags[] = {
    {"gmon-dialect", .value_name = "NAME", .choice = &given.dialect, .choices = dialects,
     .help = "what wrote it"},
    {"gmon-word", .value_name = "BITS", .choice = &given.word_bits, .choices = word_bits,
     .help = "the width of an address"},
    {"gmon-endian", .value_name = "ORDER", .choice = &given.byte_order, .choices = byte_orders,
     .help = "the byte order"},
    {"gmon-counter", .value_name = "BITS", .choice = &given.counter_bits, .choices = counter_bits,
     .help = "the width of the histogram's counters"},
    {"gmon-rate", .value_name = "HZ", .rate_hz = &given.rate, .help = "the sampling rate"},
    {"gmon-slide", .value_name = "BYTES", .text = &given.slide,
     .help = "how far above its linked address the program ran, such as 0x10000 or -0x400"},
    {0},
};

static struct error *parse_slide(const char *text, uint64_t *slide)
{
    char *end;
    errno = 0;
    *slide = strtoull(text, &end, strpbrk(text, "xX") ? 16 : 10); // a negative one wraps, as meant
    if (errno || end == text || *end)
        return error_usage("--gmon-slide takes a number such as 0x10000 or -0x400, not '%s'", text);
    return NULL;
}

struct error *gmon_flags_apply(struct gmon_options *options)
{
    static const uint8_t word_sizes[] = {0, 4, 8}, bin_sizes[] = {0, 2, 4};
    if (given.rate > UINT32_MAX)
        return error_usage("--gmon-rate is at most 4 GHz");
    *options = (struct gmon_options){.dialect = (enum gmon_dialect)given.dialect,
                                     .byte_order = (enum gmon_byte_order)given.byte_order,
                                     .word_size = word_sizes[given.word_bits],
                                     .bin_size = bin_sizes[given.counter_bits],
                                     .rate = (uint32_t)given.rate,
                                     .has_slide = given.slide != NULL};
    return given.slide ? parse_slide(given.slide, &options->slide) : NULL;
}
