// Passes arguments of every kind through the hook, and exits with 1 if a bit of them or errno
// changes. The first call is the process's first hook, and there are enough sites for the tables
// to grow. Each is then called again, and all of it once more on a new thread.
#include "hooks.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#ifdef __AVX__
typedef float vector __attribute__((vector_size(32)));
#else
typedef float vector __attribute__((vector_size(16)));
#endif

// Without it, i386 passes no argument in a register.
#ifdef __i386__
#define IN_REGISTERS __attribute__((regparm(3)))
#else
#define IN_REGISTERS
#endif

// Enough for the first table to grow. Clang takes minutes to compile more for ARM.
#ifdef FEW_SITES
#define AT_EACH_SITE(code) TIMES_16(code code)
#else
#define AT_EACH_SITE(code) TIMES_256(code)
#endif

// More of each than there are registers for.
static struct {
    vector vectors[9];
    double doubles[9];
    long longs[9];
} sent;

#define NINE(apply, argument)                                                           \
    apply(argument, 0), apply(argument, 1), apply(argument, 2), apply(argument, 3),     \
        apply(argument, 4), apply(argument, 5), apply(argument, 6), apply(argument, 7), \
        apply(argument, 8)
#define NAME(prefix, i) prefix##i
#define ELEMENT(array, i) array[i]

NOT_COUNTED static void check(const void *received, const void *expected, size_t size)
{
    if (errno != EDOM || memcmp(received, expected, size) != 0)
        exit(1);
}

NOINLINE void take_vectors(NINE(NAME, vector v))
{
    check((vector[]){NINE(NAME, v)}, sent.vectors, sizeof sent.vectors);
}

NOINLINE IN_REGISTERS void take_scalars(NINE(NAME, long l), NINE(NAME, double d))
{
    check((double[]){NINE(NAME, d)}, sent.doubles, sizeof sent.doubles);
    check((long[]){NINE(NAME, l)}, sent.longs, sizeof sent.longs);
}

NOINLINE void take_variadic(int count, ...)
{
    double doubles[9];
    va_list list;
    va_start(list, count);
    for (int i = 0; i < count; i++)
        doubles[i] = va_arg(list, double);
    va_end(list);
    check(doubles, sent.doubles, sizeof doubles);
}

NOT_COUNTED static void *call_from_many_sites(void *unused)
{
    errno = EDOM;
    for (int pass = 0; pass < 2; pass++) {
        AT_EACH_SITE(take_vectors(NINE(ELEMENT, sent.vectors));)
        AT_EACH_SITE(take_scalars(NINE(ELEMENT, sent.longs), NINE(ELEMENT, sent.doubles));)
        AT_EACH_SITE(take_variadic(9, NINE(ELEMENT, sent.doubles));)
    }
    return unused;
}

NOT_COUNTED int main(void)
{
    for (size_t i = 0; i < sizeof sent; i++)
        ((unsigned char *)&sent)[i] = (unsigned char)rand();
    call_from_many_sites(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, call_from_many_sites, NULL);
    return pthread_join(thread, NULL);
}
