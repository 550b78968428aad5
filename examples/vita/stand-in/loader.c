// Runs a program of the stand-in SDK, which is a shared object linked at the Vita's address. To
// move it, as ASLR does, the loader takes that address first.
// lint: --target=arm-linux-gnueabihf -Iexamples/vita/stand-in/include
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define LINKED_AT ((void *)0x81000000)

int main(int argc, char **argv)
{
    if (!getenv("VITA_NO_ASLR") &&
        mmap(LINKED_AT, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != LINKED_AT) {
        fputs("vita-run: cannot move the program\n", stderr);
        return 127;
    }
    void *program = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    int (*start)(int, char **) = program ? (int (*)(int, char **))dlsym(program, "main") : NULL;
    if (!start) {
        fprintf(stderr, "vita-run: %s\n", argc > 1 ? dlerror() : "name a program");
        return 127;
    }
    return start(argc - 1, argv + 1);
}
