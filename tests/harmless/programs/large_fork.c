// The kernel starts a fork again if a signal is due, so a fast timer can keep a slow one from
// ever ending.
#include "spin.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    size_t size = (size_t)2 << 30;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return 1;
    madvise(memory, size, MADV_NOHUGEPAGE); // small pages give a fork the most to copy
    for (size_t at = 0; at < size; at += 4096)
        memory[at] = 1;
    for (int round = 0; round < 3; round++) {
        if (fork() == 0)
            _exit(memory[size - 4096]);
        int status;
        wait(&status);
        printf("%d", WEXITSTATUS(status));
    }
    puts("");
}
