// An executable or library on disk: what it is, and the bytes at its addresses. Symbols and
// debug information are loaded on first use.
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "profile/builder.h"

#include <gelf.h>

// Whatever the file was, `elf` presents it as ELF.
enum binary_format {
    BINARY_ELF,
    BINARY_PE,
    BINARY_LISTING, // has no code, machine or byte order, and only a guess of the pointer size
};

struct binary {
    enum binary_format format;
    char *path;
    int descriptor; // held open, so that deleting the file loses nothing
    void *image;    // the bytes, if they came from memory
    Elf *elf;
    uint16_t machine;
    uint8_t pointer_size;
    bool big_endian;
    uint64_t entry;
    char *build_id; // in hexadecimal; "" if it has none
    uint64_t file_size;
    int64_t modified_ns;

    bool debug_file_sought;
    struct binary *debug_file;
    struct symbol_table *symbols;
    struct dwarf_index *dwarf;
};

MUST_USE struct error *binary_open(const char *path, struct binary **binary);
// Copies the bytes.
MUST_USE struct error *binary_open_image(const char *name, struct bytes image,
                                         struct binary **binary);
// Accepts NULL.
void binary_close(struct binary *binary);
void binary_close_pointee(struct binary **binary);

// The module that a profile knows this binary as.
module_id binary_module(const struct binary *binary, struct builder *builder);
// False once the file has been overwritten in place. Its bytes must not be touched after that.
bool binary_is_intact(const struct binary *binary);

// Return NULL if there is no such section. `header` may be NULL.
Elf_Scn *binary_section_named(const struct binary *binary, const char *name, GElf_Shdr *header);
Elf_Scn *binary_section_of_type(const struct binary *binary, uint32_t type, GElf_Shdr *header);
// .debug_info for "info", or its older compressed form.
Elf_Scn *binary_dwarf_section(const struct binary *binary, const char *kind);
// "" if no loaded section holds the address.
const char *binary_section_name_at(const struct binary *binary, uint64_t address);
bool binary_segment_of_type(const struct binary *binary, uint32_t type, GElf_Phdr *segment);

// Whether the address lies in what is loaded, though the file may hold no bytes for it.
bool binary_covers(const struct binary *binary, uint64_t address);
// From `address` to the end of its segment; empty if the file holds nothing for it.
struct bytes binary_bytes_at(const struct binary *binary, uint64_t address);
// What turns a file offset into an address, for an executable mapping of this part of the file.
uint64_t binary_offset_to_address(const struct binary *binary, uint64_t offset, uint64_t size);
// Where the unwind tables say that the last function at or before `address` starts, or 0.
uint64_t binary_function_start(const struct binary *binary, uint64_t address);

// The separate file with this binary's debug information, or NULL.
struct binary *binary_debug_file(struct binary *binary);
// Never NULL, but possibly empty.
struct symbol_table *binary_symbols(struct binary *binary);
struct dwarf_index *binary_dwarf(struct binary *binary);
