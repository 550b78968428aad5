// The files that a runtime shares with the recorder.
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

// 0 if it is not safe to map: a file that could shrink would let the program crash the recorder.
static inline size_t shared_file_size(int descriptor)
{
    struct stat status;
    int seals = fcntl(descriptor, F_GET_SEALS);
    bool is_safe = seals > 0 && (seals & F_SEAL_SHRINK) && fstat(descriptor, &status) == 0;
    return is_safe ? (size_t)status.st_size : 0;
}
