#include "symbols/symbolize.h"

#include "base/path.h"
#include "base/text.h"
#include "symbols/names.h"

void symbolizer_init(struct symbolizer *symbolizer, struct builder *builder, module_id module,
                     struct binary *binary)
{
    *symbolizer = (struct symbolizer){
        .builder = builder,
        .module = module,
        .binary = binary,
        .is_runtime = string_starts_with(path_base(binary->path), "libdwell.so"),
    };
    GElf_Shdr section;
    if (binary_section_named(binary, "dwell_text", &section)) {
        symbolizer->runtime_start = section.sh_addr;
        symbolizer->runtime_size = section.sh_size;
    }
}

void symbolizer_deinit(struct symbolizer *symbolizer)
{
    vec_deinit(&symbolizer->function_of_symbol);
    vec_deinit(&symbolizer->function_of_source);
    vec_deinit(&symbolizer->chain);
}

static function_id intern_function(struct symbolizer *symbolizer, const char *symbol,
                                   const char *file, uint32_t line)
{
    struct builder *builder = symbolizer->builder;
    struct function function = {
        .module_name = builder->profile->modules.items[symbolizer->module].name,
        .file = builder_string(builder, file),
        .line = line,
        .symbol =
            strings_intern_prefix(&builder->profile->strings, symbol, name_length_unfolded(symbol)),
    };
    return name_function(builder, function);
}

static function_id function_of_symbol(struct symbolizer *symbolizer, const struct symbol *symbol,
                                      const char *line_file)
{
    struct symbol_table *table = binary_symbols(symbolizer->binary);
    vec_extend_to(&symbolizer->function_of_symbol, table->symbols.count);
    function_id *known = &symbolizer->function_of_symbol.items[symbol - table->symbols.items];
    if (!*known) {
        // The clone of a global function is local, but must get the same file as its source: none.
        size_t length = name_length_unfolded(symbol->name);
        bool is_of_global =
            symbol->name[length] && symbol_table_find_global(table, symbol->name, length);
        const char *file = line_file ? line_file : is_of_global ? NULL : symbol->file;
        *known = intern_function(symbolizer, symbol->name, file, 0);
    }
    return *known;
}

static function_id function_of_source(struct symbolizer *symbolizer,
                                      const struct source_frame *frame)
{
    const struct source_function *source = frame->function;
    vec_extend_to(&symbolizer->function_of_source, source->number);
    function_id *known = &symbolizer->function_of_source.items[source->number - 1];
    if (!*known)
        *known = intern_function(symbolizer, source->symbol,
                                 source->file ? source->file : frame->file, source->line);
    return *known;
}

// A symbol of unknown size must not claim the functions that follow it.
static const struct symbol *symbol_at(struct binary *binary, uint64_t address)
{
    const struct symbol *symbol = symbol_table_find(binary_symbols(binary), address);
    if (symbol && !symbol->end_is_known && binary_function_start(binary, address) > symbol->address)
        return NULL;
    return symbol;
}

// The samples of one nameless function share a row where the unwind tables show its start.
static frame_id unnamed_frame(struct symbolizer *symbolizer, uint64_t address)
{
    struct binary *binary = symbolizer->binary;
    uint64_t start = binary_function_start(binary, address);
    const struct symbol *owner = symbol_at(binary, start);
    bool is_of_neighbour = owner && owner->address <= start + 1;
    return builder_unnamed_frame(symbolizer->builder, symbolizer->module,
                                 start && !is_of_neighbour ? start : address);
}

frame_id symbolizer_frame(struct symbolizer *symbolizer, uint64_t address)
{
    struct builder *builder = symbolizer->builder;
    if (symbolizer->is_runtime || address - symbolizer->runtime_start < symbolizer->runtime_size) {
        location_id runtime = builder_placeholder(builder, DWELL_ROLE_RUNTIME);
        return builder->profile->locations.items[runtime].frame;
    }

    const struct symbol *symbol = symbol_at(symbolizer->binary, address);
    source_frame_vec *chain = &symbolizer->chain;
    dwarf_index_lookup(binary_dwarf(symbolizer->binary), address, chain);
    if (chain->count == 0)
        vec_push(chain, (struct source_frame){0});

    frame_id outer = 0;
    while (chain->count) {
        struct source_frame source = vec_pop(chain);
        struct frame frame = {.file = builder_string(builder, source.file),
                              .line = source.line,
                              .inlined_into = outer,
                              .piece = symbol && !outer ? name_piece(symbol->name) : 0};
        if (source.function && *source.function->symbol)
            frame.function = function_of_source(symbolizer, &source);
        else if (symbol && !outer)
            frame.function = function_of_symbol(symbolizer, symbol, source.file);
        else
            return outer ? outer : unnamed_frame(symbolizer, address);
        outer = builder_frame(builder, frame);
    }
    return outer;
}

void symbolizer_name_locations(struct symbolizer *symbolizer)
{
    struct profile *profile = symbolizer->builder->profile;
    for (location_id id = 1; id < profile->locations.count; id++) {
        struct location location = profile->locations.items[id];
        if (location.module == symbolizer->module && !location.frame) {
            frame_id frame = symbolizer_frame(symbolizer, location.address);
            profile->locations.items[id].frame = frame;
        }
    }
}
