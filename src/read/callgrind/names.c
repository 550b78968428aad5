// The names of objects, files and functions, and the numbers that stand for them.
#include "read/callgrind/parser.h"

#include <inttypes.h>

// Callgrind numbers names from 1, but writes them out of order and leaves some out.
enum { SPARE_NUMBERS = 1 << 20, NUMBERS_PER_NAME = 8, MOST_DIGITS = 19 };

static void define(struct name_table *table, uint64_t number, struct name name)
{
    if (number < SPARE_NUMBERS + NUMBERS_PER_NAME * table->count++) {
        vec_extend_to(&table->by_number, (size_t)number + 1);
        table->by_number.items[number] = name;
        return;
    }
    vec_push(&table->large, name);
    id_map_set(&table->index_of_large, number, (uint32_t)table->large.count);
}

static struct name look_up(const struct name_table *table, uint64_t number)
{
    if (number < table->by_number.count && table->by_number.items[number].is_given)
        return table->by_number.items[number];
    uint32_t index = id_map_get(&table->index_of_large, number);
    return index ? table->large.items[index - 1] : (struct name){0};
}

void names_forget(struct name_table *table)
{
    vec_deinit(&table->by_number);
    id_map_deinit(&table->index_of_large);
    vec_deinit(&table->large);
    table->count = 0;
}

// Callgrind appends the depth of recursion and the callers, as in fib'2'main. Other apostrophes
// belong to the name: Rust's <&'a T>, Python's <method 'read'>, Haskell's foldl'.
static const char *find_suffix(enum dialect dialect, const char *name)
{
    if (dialect != DIALECT_CALLGRIND && dialect != DIALECT_UNSAID)
        return NULL;
    for (const char *at = name; (at = strchr(at, '\'')) && at[1]; at++) {
        bool opens = at == name || (strchr(" <&(,:[", at[-1]) && !is_digit(at[1]));
        if (!opens)
            return at;
        if (dialect != DIALECT_CALLGRIND)
            break;
    }
    return NULL;
}

static struct name spell_out(struct parser *parser, const char *text, bool is_function)
{
    const char *suffix = is_function ? find_suffix(parser->dialect, text) : NULL;
    size_t length = suffix ? (size_t)(suffix - text) : strlen(text);
    while (length && is_blank(text[length - 1]))
        length--;
    if (!is_function && length == strlen("???") && string_starts_with(text, "???"))
        length = 0;
    // A caller with no symbol is named by its address, which starts with 0.
    return (struct name){
        .text = strings_intern_prefix(&parser->builder->profile->strings, text, length),
        .is_reentry = suffix && is_digit(suffix[1]) && suffix[1] != '0',
        .is_given = true};
}

// "(12)" is a number, and "(below main)" is not.
static bool take_number(const char **text, uint64_t *number)
{
    const char *at = *text;
    if (*at++ != '(' || !is_digit(*at))
        return false;
    for (*number = 0; is_digit(*at) && at - *text <= MOST_DIGITS; at++)
        *number = *number * 10 + (uint64_t)(*at - '0');
    if (*at != ')')
        return false;
    *text = skip_blanks(at + 1);
    return true;
}

struct error *names_read(struct parser *parser, struct name_table *table, const char *text,
                         struct name *name)
{
    uint64_t number;
    text = skip_blanks(text);
    bool is_numbered = take_number(&text, &number);
    if (is_numbered && !*text) {
        *name = look_up(table, number);
        name->is_given |= table == &parser->objects; // Callgrind 0.10 leaves one without a name
        if (!name->is_given)
            return parser_error(parser, "no earlier line says what (%" PRIu64 ") stands for",
                                number);
        return NULL;
    }
    *name = spell_out(parser, text, table == &parser->functions);
    if (is_numbered)
        define(table, number, *name);
    return NULL;
}

module_id names_module(struct parser *parser, struct name object)
{
    module_id module = id_map_get(&parser->modules, object.text);
    if (!module && object.text) {
        module = builder_module(parser->builder, (struct module){.path = object.text});
        id_map_set(&parser->modules, object.text, module);
    }
    return module;
}

static bool is_address(const char *name)
{
    return name[0] == '0' && name[1] == 'x' && name[2] &&
           !name[2 + strspn(name + 2, "0123456789abcdefABCDEF")];
}

function_id names_function(struct parser *parser, module_id module, string_id file, string_id name)
{
    struct builder *builder = parser->builder;
    const char *text = parser_text(parser, name);
    if (is_address(text)) {
        frame_id frame = builder_unnamed_frame(builder, module, strtoull(text, NULL, 16));
        return builder->profile->frames.items[frame].function;
    }
    struct function function = {
        .name = name, .module_name = builder->profile->modules.items[module].name, .file = file};
    if (!name || (*text == '?' && string_equals(text, "???"))) {
        function.name = builder_string(builder, "???");
        function.role = DWELL_ROLE_UNNAMED;
    }
    return builder_function(builder, function);
}
