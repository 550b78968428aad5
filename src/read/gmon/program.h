// The executable that wrote a gmon.out. The file does not name it, so it is told by its shape.
#pragma once

#include "read/gmon/file.h"
#include "symbols/catalog.h"

struct gmon_program {
    struct binary *binary; // NULL if none was given
    uint64_t slide;        // what the file's addresses have above the linker's
    const char *misfit;    // why it seems not to be the program that ran, or NULL
};

// The best fit among the binaries that the user gave.
struct gmon_program gmon_find_program(const struct gmon_file *file,
                                      const struct gmon_options *options,
                                      const struct catalog *catalog);

// The symbol that covers one of the linker's addresses, or NULL.
const struct symbol *gmon_symbol_at(const struct gmon_program *program, uint64_t address);
// By the symbols, or else by the unwind tables; 0 if neither knows. There must be a binary.
uint64_t gmon_function_start(const struct gmon_program *program, uint64_t address);
// Whether there is a binary, and it holds nothing at the address.
bool gmon_is_outside(const struct gmon_program *program, uint64_t address);
