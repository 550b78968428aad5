#include "read/gmon/program.h"

#include "read/gmon/calls.h"
#include "symbols/symbol_table.h"

enum { SMALLEST_PAGE = 4096 };

const struct symbol *gmon_symbol_at(const struct gmon_program *program, uint64_t address)
{
    return program->binary ? symbol_table_find(binary_symbols(program->binary), address) : NULL;
}

uint64_t gmon_function_start(const struct gmon_program *program, uint64_t address)
{
    const struct symbol *symbol = gmon_symbol_at(program, address);
    if (symbol)
        return symbol->address;
    return gmon_is_outside(program, address) ? 0 : binary_function_start(program->binary, address);
}

bool gmon_is_outside(const struct gmon_program *program, uint64_t address)
{
    return program->binary && !binary_covers(program->binary, address);
}

// glibc's histogram ends at `etext`, rounded up to a whole bin. Returns 0 if there is no `etext`.
static uint64_t expected_high(struct binary *binary)
{
    static const char name[] = "etext";
    const struct symbol *end = symbol_table_find_global(binary_symbols(binary), name, strlen(name));
    return end ? (end->address + 3) / 4 * 4 : 0;
}

// Before 2.27, glibc wrote the addresses at which a position-independent program had run.
static const char *fit_range(struct gmon_program *program, const struct gmon_histogram *histogram)
{
    uint64_t high = expected_high(program->binary), slide = histogram->high - high;
    if (!high || !histogram->scale || histogram->bin_size != GMON_BIN_SIZE)
        return NULL;
    if (slide % SMALLEST_PAGE || slide > histogram->low)
        return "its code ends at another address";
    program->slide = slide;
    return NULL;
}

// Each arc ends just after a call to mcount, unless `gprof -s` has moved it to the function's
// start, or `dwell export` into that call. After even a small change to the program, many of them
// point elsewhere.
static const char *fit_arcs(const struct gmon_program *program, const struct gmon_file *file)
{
    if (!calls_are_known(program->binary))
        return NULL;
    enum { ENOUGH_ARCS = 10000 };
    for (size_t i = 0; i < file->arcs.count; i += 1 + file->arcs.count / ENOUGH_ARCS) {
        uint64_t callee = file->arcs.items[i].callee - program->slide;
        uint64_t start = gmon_function_start(program, callee);
        if (start && start != callee &&
            call_returning_to(program->binary, callee).kind == CALL_NONE &&
            call_returning_to(program->binary, callee + 1).kind == CALL_NONE)
            return "its functions are at other addresses";
    }
    return NULL;
}

// On 64-bit MIPS, the 32-bit address 0x80001000 stands for 0xffffffff80001000.
static bool needs_sign_extension(const struct binary *binary, const struct gmon_file *file)
{
    return file->word_size == 4 && binary->entry >= (uint64_t)INT32_MIN;
}

static struct gmon_program fit(struct binary *binary, const struct gmon_file *file,
                               const struct gmon_options *options)
{
    struct gmon_program program = {.binary = binary, .slide = options->slide};
    if (!options->has_slide && needs_sign_extension(binary, file))
        program.slide = UINT64_C(1) << 32;
    // OpenOCD, which counts no calls, writes 32-bit addresses for every target.
    if (file->arcs.count && binary->format != BINARY_LISTING &&
        (file->word_size != binary->pointer_size || file->big_endian != binary->big_endian))
        program.misfit = "it is for another kind of processor";
    if (!program.misfit && !options->has_slide && file->histograms.count == 1)
        program.misfit = fit_range(&program, &file->histograms.items[0]);
    if (!program.misfit)
        program.misfit = fit_arcs(&program, file);
    return program;
}

// A binary with no `etext`, such as a library, fits only because it cannot be checked.
static int confidence(const struct gmon_program *program)
{
    return !program->binary ? 0 : program->misfit ? 1 : !expected_high(program->binary) ? 2 : 3;
}

struct gmon_program gmon_find_program(const struct gmon_file *file,
                                      const struct gmon_options *options,
                                      const struct catalog *catalog)
{
    struct gmon_program best = {0};
    for (size_t i = 0; i < catalog->given; i++) {
        struct gmon_program program = fit(catalog->open.items[i], file, options);
        if (confidence(&program) > confidence(&best))
            best = program;
    }
    return best;
}
