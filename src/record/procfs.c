#include "record/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { READ_SIZE = 4096 };

bool procfs_read(text_buffer *text, const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    AUTO_FREE char *path = string_format_list(path_format, arguments);
    va_end(arguments);

    text->count = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    ssize_t got = 0;
    do {
        text->count += (size_t)got;
        vec_reserve(text, text->count + READ_SIZE);
    } while ((got = read(descriptor, text->items + text->count, READ_SIZE)) > 0);
    close(descriptor);
    return got == 0;
}

long procfs_number(const char *path, long if_missing)
{
    AUTO_VEC text_buffer text = {0};
    return procfs_read(&text, "%s", path) ? strtol(text_string(&text), NULL, 10) : if_missing;
}

struct thread_name procfs_thread_name(uint32_t pid, uint32_t tid)
{
    AUTO_VEC text_buffer text = {0};
    struct thread_name name = {""};
    if (procfs_read(&text, "/proc/%" PRIu32 "/task/%" PRIu32 "/comm", pid, tid) && text.count)
        memcpy(name.text, text.items, MIN(text.count, sizeof name.text) - 1);
    return name;
}

void procfs_threads(uint32_t pid, u32_vec *tids)
{
    AUTO_FREE char *path = string_format("/proc/%" PRIu32 "/task", pid);
    DIR *folder = opendir(path);
    tids->count = 0;
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            vec_push(tids, (uint32_t)strtoul(entry->d_name, NULL, 10));
    closedir(folder);
}

bool procfs_has_other_thread(uint32_t pid, uint32_t tid)
{
    AUTO_VEC u32_vec tids = {0};
    AUTO_VEC text_buffer pages = {0};
    procfs_threads(pid, &tids);
    // A thread that has exited has no memory.
    vec_each (other, &tids)
        if (*other != tid &&
            procfs_read(&pages, "/proc/%" PRIu32 "/task/%" PRIu32 "/statm", pid, *other) &&
            text_string(&pages)[0] > '0')
            return true;
    return false;
}

// "7f10c000-7f10d000 r-xp 00001000 fe:00 1234     /usr/lib/libm.so.6"
bool procfs_next_code_mapping(char **text, struct code_mapping *mapping)
{
    for (char *line; (line = strsep(text, "\n"));) {
        char *fields[5];
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            fields[i] = strsep(&line, " ");
        if (!fields[4] || !strchr(fields[1], 'x'))
            continue;
        char *dash;
        mapping->start = strtoull(fields[0], &dash, 16);
        mapping->size = strtoull(dash + (*dash == '-'), NULL, 16) - mapping->start;
        mapping->file_offset = strtoull(fields[2], NULL, 16);
        mapping->inode = strtoull(fields[4], NULL, 10);
        mapping->path = line ? line + strspn(line, " ") : "";
        return true;
    }
    return false;
}
