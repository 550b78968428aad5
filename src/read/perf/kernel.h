// Names for the kernel's addresses, from the copy of kallsyms that perf keeps in ~/.debug.
#pragma once

#include "read/importer.h"

#define KERNEL_PATH "[kernel.kallsyms]"

// Set the first three members, if they are known; the rest start zeroed.
struct kernel {
    string_id build_id;
    string_id landmark;        // a symbol, such as _text
    uint64_t landmark_address; // in the run, since each boot moves the kernel

    bool is_loaded;
    uint64_t slide;
    VEC(struct kernel_symbol {
        uint64_t address;
        const char *name;
        location_id location;
    }) symbols;
    struct arena names;
};

void kernel_deinit(struct kernel *kernel);

// Without names, every address is "[kernel]".
location_id kernel_locate(struct kernel *kernel, struct importer *importer, uint64_t address);
