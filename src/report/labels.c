#include "report/labels.h"

#include "base/path.h"
#include "base/short_name.h"

#include <ctype.h>
#include <inttypes.h>

enum { NARROWEST_NAME = 48, ROOM_FOR_FIGURES = 60 };

const char *const thread_kind_names[] = {"task", "interrupt", "idle"};

// From the briefest to the whole name.
static char *(*const forms[])(const char *) = {short_name, name_without_templates,
                                               name_with_brief_templates, name_without_parameters,
                                               string_copy};
enum { FORMS = COUNT_OF(forms), WHOLE = FORMS - 1 };

struct spelling {
    group_id group;
    string_id forms[FORMS];
};

static struct spelling spell(struct labels *labels, group_id group)
{
    AUTO_VEC text_buffer name = {0};
    enum key key = group_key(labels->grouping, group);
    group_append_name(labels->grouping, group, key, &name);
    bool is_function =
        key == KEY_FUNCTION || (key == KEY_LINE && !labels->grouping->groups.items[group].line);
    bool shortens = is_function && !labels->report->has_full_names &&
                    group_function(labels->grouping, group)->role == DWELL_ROLE_CODE;

    struct spelling spelling = {.group = group};
    for (size_t form = 0; form < FORMS; form++) {
        AUTO_FREE char *text = forms[shortens ? form : WHOLE](text_string(&name));
        spelling.forms[form] = strings_intern(&labels->texts, text);
    }
    return spelling;
}

void labels_init(struct labels *labels, const struct report *report,
                 const struct grouping *grouping, const u32_vec *shown)
{
    *labels = (struct labels){.report = report, .grouping = grouping};
    AUTO_VEC VEC(struct spelling) spellings = {0};
    const uint32_t shared = UINT32_MAX;
    CLEANUP(id_map_deinit) struct id_map owners = {0}; // the whole name that each form stands for
    vec_each (group, shown) {
        if (id_map_get(&labels->text_of_group, *group))
            continue;
        struct spelling spelling = spell(labels, *group);
        id_map_set(&labels->text_of_group, *group, spelling.forms[WHOLE]);
        vec_push(&spellings, spelling);
        for (uint32_t form = 0; form < WHOLE; form++) {
            uint64_t key = id_pair(form, spelling.forms[form]);
            uint32_t owner = id_map_get(&owners, key), whole = spelling.forms[WHOLE];
            id_map_set(&owners, key, !owner || owner == whole ? whole : shared);
        }
    }
    vec_each (spelling, &spellings) {
        uint32_t form = 0;
        while (form < WHOLE && id_map_get(&owners, id_pair(form, spelling->forms[form])) == shared)
            form++;
        id_map_set(&labels->text_of_group, spelling->group, spelling->forms[form]);
    }
}

void labels_deinit(struct labels *labels)
{
    strings_deinit(&labels->texts);
    id_map_deinit(&labels->text_of_group);
}

static size_t character_start(const char *text, size_t at)
{
    while (at && (text[at] & 0xc0) == 0x80)
        at--;
    return at;
}

void labels_append(const struct labels *labels, struct table *table, enum ink ink, group_id group)
{
    const struct report *report = labels->report;
    const char *name = strings_text(&labels->texts, id_map_get(&labels->text_of_group, group));
    size_t length = strlen(name);
    size_t room = MAX(report->width, NARROWEST_NAME + ROOM_FOR_FIGURES) - ROOM_FOR_FIGURES;
    if (!report->width || report->has_full_names || length <= room) {
        table_append(table, ink, name);
        return;
    }
    AUTO_FREE char *start = string_copy_prefix(name, character_start(name, room / 2));
    table_append(table, ink, start);
    table_append(table, INK_FAINT, report->has_unicode ? "…" : "...");
    table_append(table, ink, name + character_start(name, length - room / 2));
}

void labels_where_cell(const struct labels *labels, struct table *table, group_id id)
{
    const struct grouping *grouping = labels->grouping;
    const struct profile *profile = grouping->selection->profile;
    const struct group *group = &grouping->groups.items[id];
    struct source_position source = group_source(grouping, id);
    uint32_t pid = profile->processes.items[group->process].pid;
    uint32_t tid = profile->threads.items[group->thread].tid;
    enum key key = group_key(grouping, id);

    AUTO_VEC text_buffer where = {0};
    enum dwell_thread_kind kind = profile->threads.items[group->thread].kind;
    if (key == KEY_THREAD && kind != DWELL_THREAD_TASK) {
        text_append(&where, thread_kind_names[kind]);
    } else if (key == KEY_THREAD && tid) {
        text_append_format(&where, "tid %" PRIu32, tid);
    } else if (key == KEY_PROCESS && pid) {
        text_append_format(&where, "pid %" PRIu32, pid);
    } else if (key == KEY_LINE && source.line) {
        AUTO_FREE char *name =
            short_name(profile_text(profile, group_function(grouping, id)->name));
        text_append(&where, name);
    } else if (key == KEY_FUNCTION && source.line) {
        text_append_format(&where, "%s:%" PRIu32, path_base(source.file), source.line);
    } else if (key == KEY_FUNCTION || key == KEY_LINE) {
        text_append(&where, source.module);
    }
    table_cell(table, INK_FAINT, text_string(&where));
}

void labels_add_columns(struct table *table, const struct nesting *nesting)
{
    AUTO_VEC text_buffer title = {0};
    for (size_t i = 0; i < nesting->count; i++)
        text_append_format(&title, "%s%s", i ? ", " : "",
                           nesting->keys[i] == KEY_CPU ? "CPU" : key_names[nesting->keys[i]]);
    text_string(&title)[0] = (char)toupper(title.items[0]);
    table_column(table, title.items, ALIGN_LEFT);
    table_column(table, "Where", ALIGN_LEFT);
}
