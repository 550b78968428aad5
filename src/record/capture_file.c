#include "record/capture_file.h"

#include "base/path.h"
#include "base/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error *cannot_write(const char *path)
{
    return error_failure("%s: cannot write it: %s; choose another file with -o", path,
                         strerror(errno));
}

struct error *capture_file_open(struct capture_file *file, const char *path)
{
    *file = (struct capture_file){.descriptor = -1};
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        file->descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        return file->descriptor < 0 ? cannot_write(path) : NULL;
    }
    // A link keeps pointing at the newest capture.
    if (exists ? access(path, W_OK) != 0 || !(file->path = realpath(path, NULL)) : errno != ENOENT)
        return cannot_write(path);
    if (!exists)
        file->path = string_copy(path);

    file->descriptor = temporary_open(file->path, &file->temporary);
    if (file->descriptor < 0)
        return cannot_write(path);
    fchmod(file->descriptor, temporary_final_mode(file->path, true));
    return NULL;
}

// The program is running by now, so the recorder must not stall. Renaming over a file makes ext4
// write the renamed one out first, and freeing a large file takes long too.
static void make_room(struct capture_file *file, const char *previous)
{
    if (!path_is_file(file->path))
        return;
    int descriptor = open(previous, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    file->displaced = MAX(descriptor, 0);
    unlink(previous);
}

struct error *capture_file_publish(struct capture_file *file)
{
    if (!file->temporary)
        return NULL;
    AUTO_FREE char *previous = string_format("%s.old", file->path);
    AUTO_FREE char *temporary = string_copy(file->temporary);
    temporary_forget(file->temporary);
    file->temporary = NULL;
    make_room(file, previous);
    if ((rename(file->path, previous) != 0 && errno != ENOENT) ||
        rename(temporary, file->path) != 0)
        return error_failure("%s: cannot replace it: %s; this capture is in %s", file->path,
                             strerror(errno), temporary);
    return NULL;
}

int capture_file_close(struct capture_file *file)
{
    int result = file->descriptor < 0 || close(file->descriptor) == 0 ? 0 : errno;
    if (file->displaced)
        close(file->displaced);
    if (file->temporary)
        unlink(file->temporary);
    temporary_forget(file->temporary);
    free(file->path);
    *file = (struct capture_file){.descriptor = -1};
    return result;
}
