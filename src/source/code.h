// The machine code of a profile's module, with its lines and the names of what it calls.
#pragma once

#include "base/error.h"
#include "profile/profile.h"

// Its strings live as long as the code. Those that are unknown are "".
struct instruction {
    uint64_t address;
    uint32_t size;
    const char *text;
    uint64_t target;         // of a direct jump or call, or NO_ADDRESS
    const char *target_name; // the function there, unless that is the instruction's own
    const char *inlined;     // the innermost inlined function that it belongs to
    const char *file;
    uint32_t line;
};

typedef VEC(struct instruction) instruction_vec;

struct code_options {
    const string_vec *executables; // tried before the recorded path
    bool is_intel_syntax;
};

struct code;

// Fails if the binary is missing, is another build, or is for a machine that Capstone lacks.
MUST_USE struct error *code_open(const struct profile *profile, module_id module,
                                 struct code_options options, struct code **code);
// Accepts NULL.
void code_close(struct code *code);

const char *code_path(const struct code *code);
int64_t code_modified_ns(const struct code *code);

// Appends the instructions of the function that holds `address`, from `floor` on. If it appends
// any, one of them holds the address.
void code_disassemble(struct code *code, uint64_t address, uint64_t floor,
                      instruction_vec *instructions);
