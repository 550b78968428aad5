// Commits the fault that its argument names, and exits with 1.
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    static char *volatile block;
    for (int i = 0; i < 10; i++) { // a stale pointer could hide a single leak
        block = malloc(2);
        if (strcmp(argv[1], "overflow") == 0)
            block[argc] = 0;
        if (strcmp(argv[1], "shift") == 0)
            block[0] = (char)(1 << 20 * argc);
        if (strcmp(argv[1], "leak") != 0)
            free(block);
    }
    return 1;
}
