// mcount files calls under their return address rounded down, by 16 bytes on a 64-bit glibc. That
// is often in another line than the call, and at times in another function:
//
//     ... ret | push  mov  call callee | test ...
//       ^ from                         ^ the return address, less than a step further on
//
// So each address within the step is tried, to see whether a fitting call returns to it.
#include "read/gmon/calls.h"
#include "read/gmon/import.h"

#include "symbols/symbol_table.h"

enum { LONGEST_STEP = 16 };

// How well an instruction explains an arc, from worst to best.
enum fit {
    FIT_NONE,
    FIT_OTHER_CALL, // its target may have ended with a jump to the callee
    FIT_POINTER_CALL,
    FIT_CALL_OF_CALLEE,
};

// The calls that explain an arc best. Each address is within its instruction.
struct sites {
    uint64_t addresses[LONGEST_STEP];
    unsigned count;
};

static bool is_sure_call(const struct gmon_program *program, struct call call)
{
    return call.kind == CALL_DIRECT && gmon_function_start(program, call.target) == call.target;
}

// The last bytes of a direct call, with those that follow, can spell a call through a pointer.
static bool starts_within_a_call(const struct gmon_program *program, uint64_t start)
{
    for (uint64_t end = start + 1; end <= start + 4; end++) {
        struct call call = call_returning_to(program->binary, end);
        if (end - call.size < start && is_sure_call(program, call))
            return true;
    }
    return false;
}

static enum fit fit_of(const struct gmon_program *program, uint64_t end, uint64_t callee_start,
                       struct call to_mcount)
{
    struct call call = call_returning_to(program->binary, end);
    if (call.kind == CALL_NONE || (call.target && call.target == to_mcount.target))
        return FIT_NONE;
    if (call.kind == CALL_INDIRECT)
        return starts_within_a_call(program, end - call.size) ? FIT_NONE : FIT_POINTER_CALL;
    if (call.target == callee_start)
        return FIT_CALL_OF_CALLEE;
    return is_sure_call(program, call) ? FIT_OTHER_CALL : FIT_NONE;
}

static struct sites find_calls(const struct gmon_program *program, struct gmon_arc arc,
                               unsigned step)
{
    struct sites sites = {0};
    uint64_t callee_start = gmon_function_start(program, arc.callee);
    if (callee_start == arc.callee)
        return sites; // `gprof -s` has moved both ends to the start of their lines
    struct call to_mcount = call_returning_to(program->binary, arc.callee);
    enum fit best = FIT_NONE;
    for (unsigned offset = 0; offset < step; offset++) {
        enum fit fit = fit_of(program, arc.from + offset, callee_start, to_mcount);
        if (fit > best) {
            best = fit;
            sites.count = 0;
        }
        if (fit && fit == best && (sites.count == 0 || fit == FIT_CALL_OF_CALLEE))
            sites.addresses[sites.count++] = arc.from + offset - 1;
    }
    return sites;
}

// With no call to go by, at least keep out of the padding before a function.
static uint64_t guess_site(const struct gmon_program *program, uint64_t from, unsigned step)
{
    for (unsigned offset = 0; offset < step; offset++)
        if (gmon_symbol_at(program, from + offset))
            return from + offset;
    return from;
}

static struct sites find_sites(const struct gmon_import *import, struct gmon_arc arc)
{
    const struct gmon_program *program = &import->program;
    unsigned step = MIN(import->file->from_step, LONGEST_STEP);
    struct sites sites = {0};
    if (program->binary && calls_are_known(program->binary))
        sites = find_calls(program, arc, step);
    if (sites.count == 0)
        sites.addresses[sites.count++] = guess_site(program, arc.from, step);
    return sites;
}

// Calls of one function within one step share a count. Neighbours mostly run equally often.
static void add_arc(const struct gmon_import *import, struct gmon_arc arc,
                    const struct sites *sites)
{
    struct builder *builder = import->builder;
    int64_t left = (int64_t)MIN(arc.calls, INT64_MAX);
    for (unsigned i = 0; i < sites->count && left > 0; i++) {
        int64_t calls = (left - 1) / (sites->count - i) + 1;
        left -= calls;
        location_id site = builder_location(builder, import->module, sites->addresses[i], 0);
        location_id callee = builder_location(builder, import->module, arc.callee, 0);
        builder_add_arc(builder, (struct arc){import->thread, site, callee, calls}, NULL, 0);
    }
}

static void note_shared_count(const struct gmon_import *import, const struct sites *sites)
{
    const struct symbol *first = gmon_symbol_at(&import->program, sites->addresses[0]);
    const struct symbol *last =
        gmon_symbol_at(&import->program, sites->addresses[sites->count - 1]);
    if (first && last && first != last)
        builder_note(import->builder, "`dwell record` counts them apart.",
                     "%s has one count for neighbouring calls in %s and %s; each was given half.",
                     import->name, first->name, last->name);
}

void gmon_import_arcs(const struct gmon_import *import)
{
    vec_each (recorded, &import->file->arcs) {
        struct gmon_arc arc = {recorded->from - import->program.slide,
                               recorded->callee - import->program.slide, recorded->calls};
        struct sites sites = find_sites(import, arc);
        note_shared_count(import, &sites);
        add_arc(import, arc, &sites);
    }
}
