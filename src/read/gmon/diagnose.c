#include "read/gmon/histogram.h"
#include "read/gmon/import.h"

#include "base/text.h"
#include "symbols/symbol_table.h"

#include <inttypes.h>

static void diagnose_file(const struct gmon_import *import)
{
    const struct gmon_file *file = import->file;
    if (file->cut_in)
        builder_note(import->builder, "Copy it again, or run the program again with room on disk.",
                     "%s is cut short in %s, so all after byte %zu is missing.", import->name,
                     file->cut_in, file->understood);
}

static void diagnose_program(const struct gmon_import *import)
{
    const struct gmon_program *program = &import->program;
    if (!program->binary)
        builder_note(import->builder, "Give the program that wrote it with --exe.",
                     "%s holds only addresses, so its code has no names.", import->name);
    else if (program->misfit)
        builder_note(import->builder,
                     "Give the build that ran with --exe, or run this one for a new gmon.out.",
                     "%s does not seem to be the program that wrote %s: %s. Names may be wrong.",
                     program->binary->path, import->name, program->misfit);
}

static bool starts_threads(const char *symbol)
{
    return string_equals(symbol, "pthread_create") || string_equals(symbol, "thrd_create") ||
           string_equals(symbol, "GOMP_parallel") || string_equals(symbol, "__kmpc_fork_call") ||
           strstr(symbol, "thread15_M_start_thread");
}

static bool can_start_threads(const struct binary *binary)
{
    GElf_Shdr header;
    Elf_Scn *section = binary_section_of_type(binary, SHT_DYNSYM, &header);
    if (!section)
        section = binary_section_of_type(binary, SHT_SYMTAB, &header);
    Elf_Data *symbols = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym entry;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &entry); i++) {
        const char *name = elf_strptr(binary->elf, header.sh_link, entry.st_name);
        if (name && GELF_ST_TYPE(entry.st_info) == STT_FUNC && starts_threads(name))
            return true;
    }
    return false;
}

static void diagnose_threads(const struct gmon_import *import)
{
    const struct binary *binary = import->program.binary;
    if (binary && import->file->arcs.count && can_start_threads(binary))
        builder_note(import->builder, "`dwell record` counts them exactly, with no rebuild.",
                     "%s can start threads, and calls that they make at the same moment are "
                     "missing from %s.",
                     binary->path, import->name);
}

static void diagnose_libraries(const struct gmon_import *import)
{
    const struct gmon_program *program = &import->program;
    bool calls_library = false;
    vec_each (arc, &import->file->arcs)
        calls_library |= gmon_is_outside(program, arc->callee - program->slide);
    if (calls_library && !program->misfit)
        builder_note(import->builder, "`dwell record` names and times them, with no rebuild.",
                     "%s counts calls into shared libraries, but knows their functions only by "
                     "address and holds none of their time.",
                     import->name);
}

static bool has_full_bin(const struct gmon_histogram *histogram)
{
    for (size_t bin = 0; bin < gmon_bins_present(histogram); bin++)
        if (histogram->bin_size == GMON_BIN_SIZE && gmon_bin_samples(histogram, bin) == UINT16_MAX)
            return true;
    return false;
}

static void diagnose_histogram(const struct gmon_import *import,
                               const struct gmon_histogram *histogram)
{
    if (histogram->rate == 0)
        builder_note(import->builder, "Give the true one with --gmon-rate; the shares hold at any.",
                     "%s does not state its sampling rate; times assume %d Hz.", import->name,
                     GMON_USUAL_RATE);
    uint64_t width = histogram->bin_count ? gmon_bin_start(histogram, 1) - histogram->low : 0;
    if (width > GMON_WIDEST_FINE_BIN)
        builder_note(
            import->builder, "Profile a narrower range of addresses.",
            "Each counter in %s covers %" PRIu64
            " bytes of code, so the functions that share one divide its time by their sizes.",
            import->name, width);
    if (has_full_bin(histogram))
        builder_note(import->builder, "Profile a shorter run, or sample more slowly.",
                     "A counter in %s is full, so the hottest code may have taken longer than "
                     "shown.",
                     import->name);
}

static void diagnose_emptiness(const struct gmon_import *import)
{
    bool has_samples = false;
    vec_each (histogram, &import->file->histograms)
        has_samples |= gmon_histogram_samples(histogram) > 0;
    if (has_samples || import->file->cut_in)
        return;
    builder_note(import->builder, "`dwell record` samples libraries too.",
                 "%s holds no time, but would miss any spent outside the executable.",
                 import->name);
    // Reports find a stripped binary by its samples, so with none they would not say.
    struct binary *binary = import->program.binary;
    if (binary && !binary_symbols(binary)->is_complete)
        builder_note(import->builder, "Give the same build, unstripped, with --exe.",
                     "%s is stripped, so its code has no names.", binary->path);
}

void gmon_diagnose(const struct gmon_import *import)
{
    diagnose_file(import);
    diagnose_program(import);
    diagnose_threads(import);
    diagnose_libraries(import);
    vec_each (histogram, &import->file->histograms)
        diagnose_histogram(import, histogram);
    diagnose_emptiness(import);
}
