// The shortest names that tell groups apart. A C++ name loses its template arguments and
// parameters, except those that tell it from another name that is shown with it.
#pragma once

#include "analysis/grouping.h"

struct brief_names {
    struct strings texts;
    struct id_map text_of_group;
};

// `shown` may be in any order and have repeats. With `are_whole`, nothing is shortened.
void brief_names_init(struct brief_names *names, const struct grouping *grouping,
                      const u32_vec *shown, bool are_whole);
void brief_names_deinit(struct brief_names *names);

static inline const char *brief_name(const struct brief_names *names, group_id group)
{
    return strings_text(&names->texts, id_map_get(&names->text_of_group, group));
}
