// A stand-in for the few calls of the Vita's system that dwell uses, on Linux under qemu-arm.
// These variables choose how it behaves:
//
//     VITA_REFUSE      any of the words suspend, memory, threads and modules: those calls fail
//     VITA_FREE_BYTES  the room on the memory card, which is the folder ux0
//     VITA_CPU_SCALE   threads' CPU time passes this many times faster
//     VITA_NO_ASLR     if set, the program runs where it was linked
//     VITA_SHOW_MEMORY if set, each memory block and stack is told on stderr
#ifndef STAND_IN_H
#define STAND_IN_H

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define SCE_ERROR(number) ((int)(0x80010000u | (unsigned)(number)))

static inline bool refuses(const char *calls)
{
    const char *refused = getenv("VITA_REFUSE");
    return refused && strstr(refused, calls);
}

static inline long setting(const char *name, long usual)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 0) : usual;
}

#endif
