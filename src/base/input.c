#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { READ_SIZE = 256 * 1024 };

struct error *input_open(struct input *input, const char *path)
{
    if (strcmp(path, "-") == 0) {
        *input = (struct input){.name = "standard input", .descriptor = STDIN_FILENO};
        return NULL;
    }
    *input = (struct input){.name = path, .descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    if (input->descriptor < 0)
        return error_failure("%s: cannot open it: %s", path, strerror(errno));
    return NULL;
}

struct error *input_close(struct input *input)
{
    if (input->descriptor != STDIN_FILENO)
        close(input->descriptor);
    vec_deinit(&input->window);
    if (input->read_errno)
        return error_failure("%s: cannot read it: %s", input->name, strerror(input->read_errno));
    return NULL;
}

static void read_more(struct input *input)
{
    if (input->skipped) {
        input->window.count -= input->skipped;
        memmove(input->window.items, input->window.items + input->skipped, input->window.count);
        input->skipped = 0;
    }
    vec_reserve(&input->window, input->window.count + READ_SIZE);
    ssize_t got = read(input->descriptor, input->window.items + input->window.count, READ_SIZE);
    if (got > 0) {
        input->window.count += (size_t)got;
    } else if (got == 0 || errno != EINTR) {
        input->read_errno = got < 0 ? errno : 0;
        input->ended = true;
    }
}

struct bytes input_peek(struct input *input, size_t wanted)
{
    while (!input->ended && input->window.count - input->skipped < MAX(wanted, 1))
        read_more(input);
    return (struct bytes){input->window.items + input->skipped,
                          input->window.count - input->skipped};
}

void input_skip(struct input *input, size_t size)
{
    input->skipped += size;
    input->offset += size;
}
