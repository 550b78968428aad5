// A stand-in for a serial cable. It prints the name of a new pseudo-terminal, waits for a listener
// to make that raw, prints the rate, and sends standard input down it. Then it hangs up.
#include <asm/termbits.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

int main(void)
{
    int device = posix_openpt(O_RDWR | O_NOCTTY);
    if (device < 0 || unlockpt(device) != 0)
        return 1;
    const char *name = ptsname(device);
    int host = name ? open(name, O_RDONLY | O_NOCTTY) : -1;
    dprintf(STDOUT_FILENO, "%s\n", name);

    struct pollfd input = {STDIN_FILENO, 0, 0};
    struct termios2 mode;
    do {
        if (ioctl(host, TCGETS2, &mode) != 0)
            return 1;
    } while (mode.c_lflag & ICANON && poll(&input, 1, 5) == 0);
    dprintf(STDOUT_FILENO, "%u baud\n", mode.c_ispeed);

    char bytes[61];
    for (ssize_t size; (size = read(STDIN_FILENO, bytes, sizeof bytes)) > 0;)
        if (write(device, bytes, (size_t)size) != size)
            return 1;
    // Hanging up throws away what is unread, so wait for as long as someone listens.
    struct pollfd unread = {host, POLLIN, 0};
    while (poll(&unread, 1, 0) > 0 && ioctl(host, TCGETS2, &mode) == 0 && !(mode.c_lflag & ICANON))
        usleep(5000);
    return 0;
}
