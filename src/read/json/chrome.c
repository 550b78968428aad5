// Chrome's trace events, as zones, marks and counters. They may come in any order.
#include "base/units.h"
#include "read/json/walk.h"

#include <math.h>

// Ids that are words, as some tracers write them, are numbered from here.
#define FIRST_NAMED_ID (UINT32_C(1) << 30)

struct event {
    int64_t start_ns, end_ns, value;
    uint32_t number;
    thread_id thread;
    label_id label;
    char phase;
    bool has_value;
};

struct trace {
    struct importer importer;
    VEC(struct event) events;
    struct id_map label_of_name;
    int64_t left_out, unmatched, overlapping;
    bool has_list;

    // Of the event being read.
    struct fields {
        char phase;
        string_id name, given_name;
        uint32_t pid, tid;
        bool has_time, has_length;
        int64_t time_ns, length_ns;
    } fields;
    VEC(struct argument {
        string_id key;
        int64_t value;
    }) arguments;
};

static void trace_deinit(struct trace *trace)
{
    importer_deinit(&trace->importer);
    vec_deinit(&trace->events);
    id_map_deinit(&trace->label_of_name);
    vec_deinit(&trace->arguments);
}

// A double would lose the nanoseconds of microseconds since 1970.
static int64_t ns_of(struct json_value value)
{
    char *rest;
    int64_t whole = strtoll(value.text, &rest, 10);
    if (strpbrk(rest, "eE") || whole <= -INT64_MAX / 4000 || whole >= INT64_MAX / 4000)
        return round_saturating(fmax(fmin(1000 * strtod(value.text, NULL), 0x1p61), -0x1p61));
    return 1000 * whole +
           (*value.text == '-' ? -1 : 1) * (*rest == '.' ? llround(1000 * strtod(rest, NULL)) : 0);
}

static uint32_t id_of(struct trace *trace, struct json_value value)
{
    char *rest;
    uint32_t id = (uint32_t)strtoull(value.text, &rest, 10);
    return *rest && !value.is_number
               ? FIRST_NAMED_ID + builder_string(trace->importer.builder, value.text)
               : id;
}

static void on_field(void *reader, struct json_value value)
{
    struct trace *trace = reader;
    struct fields *fields = &trace->fields;
    if (string_equals(value.key, "ph")) {
        fields->phase = *value.text;
    } else if (string_equals(value.key, "name")) {
        fields->name = builder_string(trace->importer.builder, value.text);
    } else if (string_equals(value.key, "pid")) {
        fields->pid = id_of(trace, value);
    } else if (string_equals(value.key, "tid")) {
        fields->tid = id_of(trace, value);
    } else if (string_equals(value.key, "ts")) {
        fields->time_ns = ns_of(value);
        fields->has_time = true;
    } else if (string_equals(value.key, "dur")) {
        fields->length_ns = ns_of(value);
        fields->has_length = fields->length_ns >= 0;
    }
}

static void on_argument(void *reader, struct json_value value)
{
    struct trace *trace = reader;
    struct builder *builder = trace->importer.builder;
    if (value.is_number)
        vec_push(&trace->arguments, (struct argument){builder_string(builder, value.key),
                                                      round_saturating(strtod(value.text, NULL))});
    else if (string_equals(value.key, "name"))
        trace->fields.given_name = builder_string(builder, value.text);
}

static label_id label_of(struct trace *trace, string_id name)
{
    if (!id_map_get(&trace->label_of_name, name))
        id_map_set(&trace->label_of_name, name,
                   builder_add_label(trace->importer.builder, (struct label){.name = name}));
    return id_map_get(&trace->label_of_name, name);
}

static thread_id thread_of(struct trace *trace)
{
    struct profile *profile = trace->importer.builder->profile;
    uint32_t pid = trace->fields.pid, tid = trace->fields.tid;
    thread_id id = importer_thread(&trace->importer, pid, tid, 0);
    struct thread *thread = &profile->threads.items[id];
    struct process *process = &profile->processes.items[thread->process];
    if (thread->tid - FIRST_NAMED_ID < profile->strings.texts.count)
        *thread = (struct thread){thread->process, .name = tid - FIRST_NAMED_ID};
    if (process->pid - FIRST_NAMED_ID < profile->strings.texts.count)
        *process = (struct process){process->run, .name = pid - FIRST_NAMED_ID};
    return id;
}

static void read_metadata(struct trace *trace)
{
    struct profile *profile = trace->importer.builder->profile;
    const char *kind = profile_text(profile, trace->fields.name);
    bool is_of_thread = string_equals(kind, "thread_name");
    if (!is_of_thread && !string_equals(kind, "process_name"))
        return;
    thread_id id = thread_of(trace);
    struct thread *thread = &profile->threads.items[id];
    *(is_of_thread ? &thread->name : &profile->processes.items[thread->process].name) =
        trace->fields.given_name;
}

static void keep_event(struct trace *trace)
{
    struct builder *builder = trace->importer.builder;
    const struct fields *fields = &trace->fields;
    struct event event = {fields->time_ns, fields->time_ns + fields->length_ns,
                          .thread = thread_of(trace), .number = (uint32_t)trace->events.count,
                          .phase = fields->phase};
    vec_each (argument, &trace->arguments) {
        const char *key = profile_text(builder->profile, argument->key);
        bool is_plain = string_equals(key, "value");
        if (!is_plain && event.phase != 'C')
            continue;
        event.value = argument->value;
        event.has_value = true;
        if (event.phase != 'C')
            break;
        AUTO_FREE char *series =
            string_format("%s %s", profile_text(builder->profile, fields->name), key);
        event.label = label_of(trace, is_plain ? fields->name : builder_string(builder, series));
        vec_push(&trace->events, event);
    }
    if (event.phase == 'C')
        return;
    event.label = event.phase == 'E' ? 0 : label_of(trace, fields->name);
    vec_push(&trace->events, event);
}

static void on_event(void *reader)
{
    struct trace *trace = reader;
    const struct fields *fields = &trace->fields;
    if (fields->phase == 'M')
        read_metadata(trace);
    else if (fields->phase && fields->has_time && strchr("BEXiIRC", fields->phase) &&
             (fields->phase != 'X' || fields->has_length))
        keep_event(trace);
    else
        trace->left_out += fields->phase != 0;
    trace->has_list |= fields->phase != 0;
    trace->fields = (struct fields){0};
    trace->arguments.count = 0;
}

static void on_list(void *reader)
{
    ((struct trace *)reader)->has_list = true;
}

static int by_start(const void *a, const void *b)
{
    const struct event *left = a, *right = b;
    int order = COMPARE(left->thread, right->thread);
    order = order ? order : COMPARE(left->start_ns, right->start_ns);
    return order ? order : COMPARE(left->number, right->number);
}

static int outer_first(const void *a, const void *b)
{
    const struct event *left = a, *right = b;
    bool is_tie = left->thread == right->thread && left->start_ns == right->start_ns;
    return is_tie && left->end_ns != right->end_ns ? COMPARE(right->end_ns, left->end_ns)
                                                   : by_start(a, b);
}

typedef VEC(struct event *) open_vec;

// Makes each begin a whole slice. One that never ends lasts until `last_ns`.
static void match_ends(struct trace *trace, int64_t last_ns)
{
    AUTO_VEC open_vec open = {0};
    vec_sort(&trace->events, by_start);
    vec_each (event, &trace->events) {
        if (open.count && vec_last(&open)->thread != event->thread)
            open.count = 0;
        if (event->phase == 'B') {
            event->phase = 'X';
            event->end_ns = last_ns;
            vec_push(&open, event);
            trace->unmatched++;
        } else if (event->phase == 'E') {
            trace->unmatched += open.count ? -1 : 1;
            if (open.count)
                vec_pop(&open)->end_ns = event->start_ns;
        }
    }
}

static void add_events(struct trace *trace, int64_t first_ns)
{
    struct builder *builder = trace->importer.builder;
    AUTO_VEC open_vec open = {0};
    vec_sort(&trace->events, outer_first);
    vec_each (event, &trace->events) {
        if (event->phase != 'X' && event->phase != 'E')
            builder_add_point(builder,
                              (struct point){event->start_ns - first_ns, event->value,
                                             event->thread, event->label,
                                             event->phase == 'C' ? POINT_COUNTER : POINT_MARK});
        if (event->phase != 'X')
            continue;
        while (open.count && (vec_last(&open)->thread != event->thread ||
                              vec_last(&open)->end_ns <= event->start_ns))
            open.count--;
        if (open.count && event->end_ns > vec_last(&open)->end_ns) {
            event->end_ns = vec_last(&open)->end_ns;
            trace->overlapping++;
        }
        builder_add_zone(builder,
                         (struct zone){event->start_ns - first_ns, event->end_ns - first_ns,
                                       event->thread, event->label, (uint32_t)open.count,
                                       event->has_value, .value = event->value});
        vec_push(&open, event);
    }
}

static void note_count(const struct trace *trace, int64_t count, const char *what)
{
    if (count)
        builder_note(trace->importer.builder, "", "%s: %s: %s.",
                     trace->importer.reading->input->name, what, format_count(count).text);
}

static bool sniff(struct bytes start)
{
    return json_sniff(start, (const char *const[]){NULL});
}

static struct error *read_trace(struct reading *reading)
{
    static const struct json_route routes[] = {
        {"[].*", .on_value = on_field},
        {"[].args.*", .on_value = on_argument},
        {"[]", .on_end = on_event},
        {".traceEvents", .on_end = on_list},
        {0},
    };
    CLEANUP(trace_deinit) struct trace trace = {0};
    importer_init(&trace.importer, reading, (struct run){0});
    bool is_cut;
    TRY(json_walk(&trace.importer, routes, ".traceEvents", &trace, &is_cut));
    if (!trace.has_list)
        return error_failure(
            "%s: it is JSON, but has neither Chrome's trace events nor speedscope's "
            "profiles; export one of those",
            reading->input->name);
    int64_t first_ns = INT64_MAX, last_ns = INT64_MIN;
    vec_each (event, &trace.events) {
        first_ns = MIN(first_ns, event->start_ns);
        last_ns = MAX(last_ns, event->end_ns);
    }
    importer_run(&trace.importer)->elapsed_ns = trace.events.count ? last_ns - first_ns : 0;
    match_ends(&trace, last_ns);
    add_events(&trace, first_ns);
    note_count(&trace, trace.left_out,
               "asynchronous, flow, sample and incomplete events that were left out");
    note_count(&trace, trace.unmatched,
               "begins with no end, which last to the end of the trace, and ends with no begin");
    note_count(&trace, trace.overlapping,
               "slices that outlast the one around them, and were cut at its end");
    if (is_cut)
        builder_note(reading->builder, "",
                     "%s stops before its closing bracket, so its last events may be missing.",
                     reading->input->name);
    return NULL;
}

const struct format chrome_format = {"chrome", sniff, read_trace};
