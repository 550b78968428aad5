// What /proc says of other processes. Any of them may be gone, so nothing here is an error.
#pragma once

#include "base/text.h"

// Replaces `*text` with the whole file. Returns false if it cannot be read.
bool procfs_read(text_buffer *text, const char *path_format, ...) PRINTF_LIKE(2, 3);
// A file that holds one number, such as a kernel setting.
long procfs_number(const char *path, long if_missing);

struct thread_name {
    char text[16];
};

struct thread_name procfs_thread_name(uint32_t pid, uint32_t tid);
// Replaces `*tids` with the threads of a process.
void procfs_threads(uint32_t pid, u32_vec *tids);
// Whether a thread other than `tid` is still running.
bool procfs_has_other_thread(uint32_t pid, uint32_t tid);

// A part of a file, or of no file, that is mapped executable.
struct code_mapping {
    uint64_t start, size, file_offset;
    uint64_t inode;
    const char *path;
};

// Takes the next one from the text of a `maps` file, which it cuts into lines.
bool procfs_next_code_mapping(char **text, struct code_mapping *mapping);
