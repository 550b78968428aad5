// What `perf script` prints: for each sample a header, and then its frames, innermost first.
#include "base/units.h"
#include "read/importer.h"
#include "read/perf/tally.h"
#include "read/text/words.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define BLANKS " \t"

// "COMMAND PID/TID [CPU] SECONDS: PERIOD EVENT: REST". It points into the line.
struct header {
    const char *command, *event;
    uint32_t pid, tid;
    int32_t cpu;
    double seconds;
    int64_t period; // -1 if there is none
    char *rest;
};

struct printed_frame {
    uint64_t address;
    string_id symbol, module_path, file;
    uint32_t line;
    bool is_inlined;
};

struct script {
    struct importer importer;
    struct lines lines;
    tally_vec tallies;
    bool is_in_sample, has_origin, has_header_frame;
    double origin;
    struct sample sample;
    size_t tally;
    int64_t period;
    VEC(struct printed_frame) frames;
};

static void script_deinit(struct script *script)
{
    importer_deinit(&script->importer);
    lines_deinit(&script->lines);
    vec_deinit(&script->tallies);
    vec_deinit(&script->frames);
}

// A command may hold anything, so the header is taken apart from its time outwards.
static char *find_time(char *line, double *seconds)
{
    for (char *colon = line; (colon = strchr(colon, ':')); colon++) {
        char *word = colon;
        while (word > line && strchr(DIGITS ".,", word[-1]))
            word--;
        char *before = word;
        while (before > line && isblank((unsigned char)before[-1]))
            before--;
        if (before < word && before > line && strchr(DIGITS "]", before[-1]) &&
            word[strspn(word, DIGITS)] != ':' && scan_decimal(word, seconds) == colon)
            return word;
    }
    return NULL;
}

static bool parse_task(char *text, struct header *header)
{
    char *word = split_last_word(text), *end;
    if (word && *word == '[') {
        header->cpu = (int32_t)MAX(MIN(strtol(word + 1, NULL, 10), INT32_MAX), NO_CPU);
        word = split_last_word(text);
    }
    if (!word)
        return false;
    header->command = text;
    header->pid = header->tid = (uint32_t)strtol(word, &end, 10);
    if (*end == '/')
        header->tid = (uint32_t)strtol(end + 1, &end, 10);
    return !*end;
}

// Changes the line only if it has a time.
static bool parse_header(char *line, struct header *header)
{
    *header = (struct header){.event = "", .cpu = NO_CPU, .period = -1};
    char *time = find_time(line, &header->seconds);
    if (!time)
        return false;
    time[-1] = '\0';
    char *rest = trim(strchr(time, ':') + 1);
    size_t digits = strspn(rest, DIGITS);
    const char *next = rest + digits + strspn(rest + digits, BLANKS);
    size_t next_length = strcspn(next, BLANKS);
    if (digits && (!rest[digits] || (next > rest + digits && next[next_length - 1] == ':'))) {
        header->period = strtoll(rest, &rest, 10);
        rest += strspn(rest, BLANKS);
    }
    size_t length = strcspn(rest, BLANKS);
    if (length && rest[length - 1] == ':') {
        header->event = rest;
        rest[length - 1] = '\0';
        rest += length;
    }
    header->rest = rest;
    return parse_task(trim(line), header);
}

static bool sniff(struct bytes start)
{
    CLEANUP(first_lines_deinit) struct first_lines first;
    first_lines_init(&first, start);
    struct header header;
    for (char *line; (line = first_lines_next(&first));)
        if (*line != '#' && parse_header(line, &header) && (*header.event || header.period >= 0))
            return true;
    return false;
}

// Cuts "(...)" off the end, if a blank comes before it. It may hold brackets of its own.
static char *split_bracket(char *text)
{
    size_t length = strlen(text), open = length;
    for (int depth = 0; open > 0 && (depth || open == length);) {
        open--;
        depth += (text[open] == ')') - (text[open] == '(');
    }
    if (text[open] != '(' || text[length - 1] != ')' ||
        (open && !isblank((unsigned char)text[open - 1])))
        return NULL;
    text[open] = text[length - 1] = '\0';
    return text + open + 1;
}

// "ADDRESS SYMBOL+0xOFFSET (MODULE)"
static bool read_frame(struct script *script, char *line)
{
    struct builder *builder = script->importer.builder;
    char *symbol;
    line = trim(line);
    struct printed_frame frame = {.address = strtoull(line, &symbol, 16)};
    if (!isxdigit((unsigned char)*line) || (*symbol && !isblank((unsigned char)*symbol)))
        return false;
    const char *module = split_bracket(symbol);
    symbol = trim(symbol);
    char *offset = strrchr(symbol, '+');
    if (offset && string_starts_with(offset, "+0x"))
        *offset = '\0';
    frame.symbol = builder_string(builder, symbol);
    frame.is_inlined = module && string_equals(module, "inlined");
    if (module && !frame.is_inlined && !string_equals(module, "[unknown]"))
        frame.module_path = builder_string(builder, module);
    // A tracepoint's own fields may have looked like a frame.
    script->frames.count -= script->has_header_frame;
    script->has_header_frame = false;
    vec_push(&script->frames, frame);
    return true;
}

// `-F +srcline` prints "FILE:LINE", or else "MODULE[ADDRESS]", under each frame.
static bool read_source_line(struct script *script, char *line)
{
    if (!script->frames.count || !isblank((unsigned char)*line))
        return false;
    struct printed_frame *frame = &vec_last(&script->frames);
    line = trim(line);
    const char *remark = split_bracket(line);
    frame->is_inlined |= remark && string_equals(remark, "inlined");
    char *colon = strrchr(trim(line), ':');
    if (!colon || colon[1 + strspn(colon + 1, DIGITS)])
        return string_ends_with(line, "]");
    *colon = '\0';
    frame->line = (uint32_t)strtoul(colon + 1, NULL, 10);
    frame->file = frame->line ? builder_string(script->importer.builder, line) : 0;
    return true;
}

static void end_sample(struct script *script)
{
    struct importer *importer = &script->importer;
    struct builder *builder = importer->builder;
    if (!script->is_in_sample)
        return;
    importer_run(importer)->has_stacks |= script->frames.count > 1;
    stack_id caller = 0, stack = 0;
    frame_id outer = 0;
    module_id module = 0;
    for (size_t i = script->frames.count; i--;) {
        const struct printed_frame *printed = &script->frames.items[i];
        if (!printed->is_inlined || !outer || printed->address != printed[1].address) {
            caller = stack;
            outer = 0;
            module = printed->module_path
                         ? builder_module(builder, (struct module){.path = printed->module_path})
                         : 0;
        }
        struct named_code code = {printed->symbol,
                                  .module_name = builder->profile->modules.items[module].name};
        frame_id plain = importer_frame(importer, code);
        outer = builder_frame(builder,
                              (struct frame){builder->profile->frames.items[plain].function,
                                             printed->file, printed->line, .inlined_into = outer});
        stack =
            builder_stack(builder, caller, builder_location(builder, module, NO_ADDRESS, outer));
    }
    script->sample.stack = stack ? stack : importer_take_stack(importer);
    tally_add(&script->tallies.items[script->tally], builder, script->sample, script->period);
    script->frames.count = 0;
    script->is_in_sample = script->has_header_frame = false;
}

static void begin_sample(struct script *script, const struct header *header)
{
    struct importer *importer = &script->importer;
    end_sample(script);
    if (string_starts_with(trim(header->rest), "PERF_RECORD_"))
        return;
    if (!script->has_origin)
        script->origin = header->seconds;
    script->has_origin = script->is_in_sample = true;
    script->sample = (struct sample){
        .time_ns = MAX(round_saturating((header->seconds - script->origin) * 1e9), 0),
        .thread = importer_thread(importer, header->pid, header->tid,
                                  builder_string(importer->builder, header->command)),
        .cpu = header->cpu,
    };
    script->tally =
        tally_find(&script->tallies, importer->builder, header->event, header->period >= 0);
    script->period = header->period < 0 ? 1 : header->period;
    struct run *run = importer_run(importer);
    run->elapsed_ns = MAX(run->elapsed_ns, script->sample.time_ns);
    script->has_header_frame = read_frame(script, header->rest);
}

static void read_comment(struct script *script, char *line)
{
    char *value = line + 1;
    const char *key = trim(strsep(&value, ":"));
    struct run *run = importer_run(&script->importer);
    if (value && string_equals(key, "hostname"))
        run->host = builder_string(script->importer.builder, trim(value));
    else if (value && string_equals(key, "cmdline"))
        run->command = builder_string(script->importer.builder, trim(value));
}

static struct error *read_script(struct reading *reading)
{
    CLEANUP(script_deinit) struct script script = {0};
    importer_init(&script.importer, reading, (struct run){0});
    lines_init(&script.lines, reading->input);
    struct header header;
    for (char *line; (line = lines_next(&script.lines));) {
        bool is_indented = isblank((unsigned char)*line);
        if (*line == '#')
            read_comment(&script, line);
        else if (parse_header(line, &header))
            begin_sample(&script, &header);
        else if (!(script.is_in_sample && is_indented &&
                   (read_frame(&script, line) || read_source_line(&script, line))))
            importer_skip_line(&script.importer, &script.lines);
    }
    end_sample(&script);
    tally_finish(&script.tallies, reading->builder);
    importer_note_skipped_lines(&script.importer);
    return NULL;
}

const struct format perf_script_format = {"perf script", sniff, read_script};
