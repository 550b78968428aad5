// speedscope's JSON. Its frames may come after its profiles, so stacks wait in a tree of indices.
#include "base/units.h"
#include "read/json/walk.h"
#include "read/weights.h"

struct node {
    uint32_t parent, frame;
    uint32_t depth;
};

static const struct unit {
    const char *name, *ours;
    double scale;
} units[] = {
    {"none", "", 1},
    {"bytes", "bytes", 1},
    {"nanoseconds", "nanoseconds", 1},
    {"microseconds", "nanoseconds", 1e3},
    {"milliseconds", "nanoseconds", 1e6},
    {"seconds", "nanoseconds", 1e9},
};

struct scope {
    struct importer importer;
    const char *fault;
    struct named_code frame;
    u32_vec locations; // by frame
    VEC(struct node) nodes;
    struct hash_index node_index;
    weighed_vec samples[3]; // of no unit, of bytes and of time; their stacks are nodes

    // Of the profile being read.
    uint32_t profiles, node, event_frame;
    const struct unit *unit;
    string_id name;
    weighed_vec own;
    size_t stacks, weights;
    bool is_evented, event_opens;
    double event_time, last_time;
};

static void scope_deinit(struct scope *scope)
{
    importer_deinit(&scope->importer);
    vec_deinit(&scope->locations);
    vec_deinit(&scope->nodes);
    hash_index_deinit(&scope->node_index);
    for (size_t i = 0; i < COUNT_OF(scope->samples); i++)
        vec_deinit(&scope->samples[i]);
    vec_deinit(&scope->own);
}

static uint32_t index_in(struct json_value value)
{
    return (uint32_t)MIN(strtoull(value.text, NULL, 10), UINT32_MAX);
}

static void on_frame_field(void *reader, struct json_value value)
{
    struct scope *scope = reader;
    if (string_equals(value.key, "name"))
        scope->frame.name = builder_string(scope->importer.builder, value.text);
    else if (string_equals(value.key, "file"))
        scope->frame.file = builder_string(scope->importer.builder, value.text);
    else if (string_equals(value.key, "line"))
        scope->frame.line = index_in(value);
}

static void on_frame(void *reader)
{
    struct scope *scope = reader;
    vec_push(&scope->locations, importer_location(&scope->importer, scope->frame));
    scope->frame = (struct named_code){0};
}

static void enter(struct scope *scope, uint32_t frame)
{
    struct node node = {scope->node, frame, scope->nodes.items[scope->node].depth + 1};
    if (importer_allows_depth(&scope->importer, node.depth))
        scope->node = hash_intern(&scope->node_index, &scope->nodes, &node, frame);
}

static void on_stack_frame(void *reader, struct json_value value)
{
    enter(reader, index_in(value));
}

// Weights may come before their stacks or after, so both fill in the same rows.
static void on_stack(void *reader)
{
    struct scope *scope = reader;
    vec_extend_to(&scope->own, scope->stacks + 1);
    scope->own.items[scope->stacks++].sample.stack = scope->node;
    scope->node = 0;
}

static void on_weight(void *reader, struct json_value value)
{
    struct scope *scope = reader;
    if (!value.is_number)
        scope->fault = "a weight is not a number";
    vec_extend_to(&scope->own, scope->weights + 1);
    scope->own.items[scope->weights++].weight = strtod(value.text, NULL);
}

static void on_event_field(void *reader, struct json_value value)
{
    struct scope *scope = reader;
    if (string_equals(value.key, "type"))
        scope->event_opens = string_equals(value.text, "O");
    else if (string_equals(value.key, "frame"))
        scope->event_frame = index_in(value);
    else if (string_equals(value.key, "at"))
        scope->event_time = strtod(value.text, NULL);
}

// The time from each event to the next is a sample of the frames that were open.
static void on_event(void *reader)
{
    struct scope *scope = reader;
    struct node open = scope->nodes.items[scope->node];
    if (scope->is_evented && scope->event_time < scope->last_time)
        scope->fault = "its events go back in time";
    if (scope->is_evented)
        vec_push(&scope->own,
                 (struct weighed){{.stack = scope->node}, scope->event_time - scope->last_time});
    scope->is_evented = true;
    scope->last_time = scope->event_time;
    if (scope->event_opens)
        enter(scope, scope->event_frame);
    else if (scope->node && open.frame == scope->event_frame)
        scope->node = open.parent;
    else
        scope->fault = "an event closes a frame that is not the innermost";
}

static void on_profile_field(void *reader, struct json_value value)
{
    struct scope *scope = reader;
    if (string_equals(value.key, "name"))
        scope->name = builder_string(scope->importer.builder, value.text);
    for (size_t i = 0; string_equals(value.key, "unit") && i < COUNT_OF(units); i++)
        if (string_equals(value.text, units[i].name))
            scope->unit = &units[i];
}

static void on_profile(void *reader)
{
    struct scope *scope = reader;
    if (!scope->unit || scope->stacks != scope->weights) {
        scope->fault = "a profile has no known unit, or not as many weights as samples";
        return;
    }
    size_t kind = MIN((size_t)(scope->unit - units), COUNT_OF(scope->samples) - 1);
    bool is_time = string_equals(scope->unit->ours, "nanoseconds");
    thread_id thread = importer_thread(&scope->importer, 0, ++scope->profiles, scope->name);
    scope->importer.builder->profile->threads.items[thread].tid = 0;
    double elapsed = 0;
    vec_each (each, &scope->own) {
        each->weight *= scope->unit->scale;
        elapsed += each->weight;
        // Only events are sure to be in order of time.
        int64_t time_ns =
            is_time && scope->is_evented ? MAX(round_saturating(elapsed), 0) : NO_TIME;
        each->sample = (struct sample){time_ns, each->sample.stack, thread, .cpu = NO_CPU};
        if (each->sample.stack || !scope->is_evented)
            vec_push(&scope->samples[kind], *each);
    }
    scope->own.count = scope->stacks = scope->weights = scope->node = scope->name = 0;
    scope->is_evented = false;
    scope->unit = NULL;
}

static bool sniff(struct bytes start)
{
    static const char *const keys[] = {"speedscope.app", "\"shared\"", "\"sampled\"", "\"evented\"",
                                       NULL};
    static const char *const keys_of_chrome[] = {"\"traceEvents\"", "\"ph\":", NULL};
    return json_sniff(start, keys) && !json_sniff(start, keys_of_chrome);
}

static void add_samples(struct scope *scope)
{
    struct builder *builder = scope->importer.builder;
    AUTO_FREE stack_id *stacks = NEW(stack_id, scope->nodes.count);
    for (size_t id = 1; id < scope->nodes.count; id++) {
        struct node node = scope->nodes.items[id];
        if (node.frame >= scope->locations.count) {
            scope->fault = "a stack has a frame that is not among the shared ones";
            return;
        }
        stacks[id] =
            builder_stack(builder, stacks[node.parent], scope->locations.items[node.frame]);
    }
    for (size_t kind = COUNT_OF(scope->samples); kind--;) {
        vec_each (each, &scope->samples[kind])
            each->sample.stack = each->sample.stack ? stacks[each->sample.stack]
                                                    : importer_take_stack(&scope->importer);
        if (scope->samples[kind].count)
            weights_add(builder, &scope->samples[kind], units[kind].ours);
    }
}

static struct error *read_speedscope(struct reading *reading)
{
    static const struct json_route routes[] = {
        {".profiles[].samples[][]", .on_value = on_stack_frame},
        {".profiles[].samples[]", .on_end = on_stack},
        {".profiles[].weights[]", .on_value = on_weight},
        {".profiles[].events[].*", .on_value = on_event_field},
        {".profiles[].events[]", .on_end = on_event},
        {".profiles[].*", .on_value = on_profile_field},
        {".profiles[]", .on_end = on_profile},
        {".shared.frames[].*", .on_value = on_frame_field},
        {".shared.frames[]", .on_end = on_frame},
        {0},
    };
    CLEANUP(scope_deinit) struct scope scope = {0};
    importer_init(&scope.importer, reading, (struct run){.has_stacks = true});
    vec_extend_to(&scope.nodes, 1);
    bool is_cut;
    TRY(json_walk(&scope.importer, routes, "", &scope, &is_cut));
    if (is_cut)
        scope.fault = "it is cut short";
    if (!scope.fault)
        add_samples(&scope);
    if (scope.fault)
        return error_failure("%s: %s, after %u whole profile%s; export it again",
                             reading->input->name, scope.fault, scope.profiles,
                             plural(scope.profiles));
    return NULL;
}

const struct format speedscope_format = {"speedscope", sniff, read_speedscope};
