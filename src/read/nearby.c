#include "read/nearby.h"

#include "base/path.h"
#include "symbols/linkage.h"

#include <dirent.h>

static bool is_program(const struct binary *binary)
{
    GElf_Ehdr header;
    return gelf_getehdr(binary->elf, &header) &&
           (header.e_type == ET_EXEC || header.e_type == ET_DYN) &&
           linkage_of(binary) != LINKAGE_LIBRARY;
}

binary_vec programs_in(const char *folder, bool (*wanted)(struct binary *, void *), void *context)
{
    binary_vec programs = {0};
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *path = path_resolve(folder, entries[i]->d_name);
        free(entries[i]);
        struct binary *binary = NULL;
        if (path_is_file(path))
            error_destroy(binary_open(path, &binary));
        if (binary && is_program(binary) && wanted(binary, context))
            vec_push(&programs, binary);
        else
            binary_close(binary);
    }
    free(entries);
    return programs;
}

void programs_close(binary_vec *programs)
{
    vec_each (program, programs)
        binary_close(*program);
    vec_deinit(programs);
}
