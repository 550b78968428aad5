#include "source/search.h"

#include "base/path.h"
#include "base/text.h"

void source_search_deinit(struct source_search *search)
{
    vec_each (folder, &search->folders)
        free(*folder);
    vec_each (map, &search->maps) {
        free(map->from);
        free(map->to);
    }
    vec_deinit(&search->folders);
    vec_deinit(&search->maps);
}

void source_search_add_folders(struct source_search *search, const char *list)
{
    AUTO_FREE char *copy = string_copy(list);
    for (char *rest = copy, *folder; (folder = strsep(&rest, ":"));)
        if (*folder)
            vec_push(&search->folders, string_copy(folder));
}

// Programs are compiled on Windows too.
static char *with_forward_slashes(const char *path, size_t length)
{
    char *copy = string_copy_prefix(path, length);
    for (char *at = copy; (at = strchr(at, '\\'));)
        *at = '/';
    return copy;
}

struct error *source_search_add_map(struct source_search *search, const char *map)
{
    const char *equals = strchr(map, '=');
    if (!equals || equals == map)
        return error_usage("a source map has the form OLD=NEW, such as /build/app=., not '%s'",
                           map);
    size_t length = (size_t)(equals - map);
    while (length > 0 && strchr("/\\", map[length - 1]))
        length--;
    vec_push(&search->maps, (struct source_map){with_forward_slashes(map, length),
                                                string_copy(equals[1] ? equals + 1 : ".")});
    return NULL;
}

static char *file_in(const char *folder, const char *tail)
{
    char *path = string_format("%s/%s", folder, tail);
    if (path_is_file(path))
        return path;
    free(path);
    return NULL;
}

static char *find_mapped(const struct source_search *search, const char *path)
{
    vec_each (map, &search->maps) {
        size_t length = strlen(map->from);
        if (!string_starts_with(path, map->from) || path[length] != '/')
            continue;
        char *found = file_in(map->to, path + length + 1);
        if (found)
            return found;
    }
    return NULL;
}

static char *find_tail(const struct source_search *search, const char *path)
{
    for (const char *tail = path; *tail; tail += strcspn(tail, "/")) {
        tail += strspn(tail, "/");
        for (size_t i = 0; i <= search->folders.count; i++) {
            char *found = file_in(i < search->folders.count ? search->folders.items[i] : ".", tail);
            if (found)
                return found;
        }
    }
    return NULL;
}

char *source_search_find(const struct source_search *search, const char *recorded_path)
{
    AUTO_FREE char *path = with_forward_slashes(recorded_path, strlen(recorded_path));
    char *mapped = find_mapped(search, path);
    if (mapped)
        return mapped;
    if (path_is_file(recorded_path) && !string_equals(recorded_path, "-")) // not standard input
        return string_copy(recorded_path);
    return find_tail(search, path);
}
