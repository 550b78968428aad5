#include "cli/source_flags.h"

static string_vec folders, maps;

const struct cli_option source_flags[] = {
    {"include", 'I', "DIR", .list = &folders, .is_path = true,
     .help = "look for source files in this folder too; may be repeated"},
    {"source-map", .value_name = "OLD=NEW", .list = &maps,
     .help = "what was compiled in the folder OLD is now in NEW; may be repeated"},
    {0},
};

struct error *source_flags_apply(struct source_search *search)
{
    vec_each (folder, &folders)
        source_search_add_folders(search, *folder);
    vec_each (map, &maps)
        TRY(source_search_add_map(search, *map));
    return NULL;
}
