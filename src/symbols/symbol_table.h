// A binary's code symbols, by address.
#pragma once

#include "base/arena.h"
#include "base/hash.h"

enum binding { BINDING_LOCAL, BINDING_WEAK, BINDING_GLOBAL };

struct symbol {
    uint64_t address;
    uint64_t end;
    const char *name;
    const char *file; // the source of a local symbol, or NULL
    enum binding binding;
    bool is_function;
    bool end_is_known; // otherwise it is where the next symbol or the section's end is
};

struct symbol_table {
    VEC(struct symbol) symbols; // once sorted: by address, with the best of aliases last
    bool is_complete;           // false if the binary was stripped
    struct arena names;         // those that do not lie in the binary
    struct hash_index globals;  // by name, built on first use
};

// Accepts NULL.
void symbol_table_destroy(struct symbol_table *table);
// Call it once, after the last symbol is added.
void symbol_table_sort(struct symbol_table *table);

// The symbol that covers the address, or NULL.
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);
// Looks only at global and weak symbols. The name need not end in a NUL.
const struct symbol *symbol_table_find_global(struct symbol_table *table, const char *name,
                                              size_t length);
