// The head of a file that saves a thread's state. Its stack follows, from the stack pointer up.
#pragma once

#include <stdint.h>

struct saved_module {
    uint64_t start, end, bias;
    char path[256];
};

struct saved_thread {
    uint64_t elf_machine;
    uint64_t pc;
    uint64_t registers[32]; // by DWARF number
    uint64_t trampoline;    // of signals; an emulator may keep it in a page of no file
    uint64_t module_count;
    struct saved_module modules[16];
};
