#include "base/temporary.h"

#include "base/memory.h"
#include "base/path.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct temporary {
    struct temporary *_Atomic next;
    char *path;
    pid_t owner;
};

static struct temporary *_Atomic newest;

int temporary_open(const char *destination, char **path)
{
    AUTO_FREE char *folder = path_directory(destination);
    struct temporary *made = NEW(struct temporary, 1);
    made->path = string_format("%s/.dwell-XXXXXX", folder);
    made->owner = getpid();
    made->next = newest;

    // No signal may find the file made and not yet listed.
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    int descriptor = mkostemp(made->path, O_CLOEXEC);
    if (descriptor >= 0) {
        newest = made;
        *path = made->path;
    } else {
        free(made->path);
        free(made);
    }
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return descriptor;
}

void temporary_forget(char *path)
{
    for (struct temporary *_Atomic *link = &newest, *each; (each = *link); link = &each->next) {
        if (each->path == path) {
            *link = each->next;
            free(each->path);
            free(each);
            return;
        }
    }
}

void temporary_remove_all(void)
{
    for (struct temporary *each = newest; each; each = each->next)
        if (each->owner == getpid())
            unlink(each->path);
}

mode_t temporary_final_mode(const char *destination, bool is_private)
{
    struct stat status;
    if (stat(destination, &status) == 0)
        return status.st_mode & 0777;
    mode_t mask = umask(0077);
    umask(mask);
    return (is_private ? 0600 : 0666) & ~mask;
}
