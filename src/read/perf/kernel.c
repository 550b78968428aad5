#include "read/perf/kernel.h"

#include "base/path.h"
#include "symbols/debug_file.h"

void kernel_deinit(struct kernel *kernel)
{
    vec_deinit(&kernel->symbols);
    arena_deinit(&kernel->names);
}

// Of several names for one address the last stands, as it does in perf.
static int by_address(const void *a, const void *b)
{
    const struct kernel_symbol *left = a, *right = b;
    int order = COMPARE(left->address, right->address);
    return order ? order : COMPARE(left->location, right->location);
}

// Lines are "ADDRESS KIND NAME". To a plain user every address is 0.
static void read_symbols(struct kernel *kernel, struct input *input, const char *landmark)
{
    CLEANUP(lines_deinit) struct lines lines;
    lines_init(&lines, input);
    for (char *line; (line = lines_next(&lines));) {
        uint64_t address = strtoull(line, &line, 16);
        if (!address || strlen(line) < strlen(" T n") || !strchr("tTwW", line[1]))
            continue;
        const char *name = arena_copy_string(&kernel->names, line + 3, strcspn(line + 3, "\t"));
        if (kernel->landmark_address && string_equals(name, landmark))
            kernel->slide = kernel->landmark_address - address;
        vec_push(&kernel->symbols, (struct kernel_symbol){address, name, (uint32_t)lines.number});
    }
    vec_sort(&kernel->symbols, by_address);
    vec_each (symbol, &kernel->symbols)
        symbol->location = 0;
}

static void load(struct kernel *kernel, struct builder *builder)
{
    AUTO_FREE char *path =
        perf_cache_path(profile_text(builder->profile, kernel->build_id), "kallsyms");
    struct input input;
    if (path && path_is_file(path)) {
        struct error *error = input_open(&input, path);
        if (!error)
            read_symbols(kernel, &input, profile_text(builder->profile, kernel->landmark));
        error_destroy(error ? error : input_close(&input));
    }
    if (!kernel->symbols.count)
        builder_note(builder,
                     "Read the file as the user who recorded it, or unpack what `perf archive` "
                     "makes into ~/.debug, or give dwell the text of `perf script`.",
                     "The kernel's symbols were not found, so all its code is [kernel].");
    kernel->is_loaded = true;
}

location_id kernel_locate(struct kernel *kernel, struct importer *importer, uint64_t address)
{
    struct builder *builder = importer->builder;
    if (!kernel->is_loaded)
        load(kernel, builder);
    size_t below = vec_count_up_to(&kernel->symbols, address, address - kernel->slide);
    if (!below)
        return builder_placeholder(builder, DWELL_ROLE_KERNEL);
    struct kernel_symbol *symbol = &kernel->symbols.items[below - 1];
    if (!symbol->location)
        symbol->location = importer_location(
            importer, (struct named_code){builder_string(builder, symbol->name),
                                          .module_name = builder_string(builder, KERNEL_PATH)});
    return symbol->location;
}
