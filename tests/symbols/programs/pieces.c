// Functions that GCC clones and splits at -O2, with twins of some of their names in twin.c.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

int twin_entry(int n);

volatile int sink;

struct pair {
    int used, unused[8];
};

INLINE void innermost(int n)
{
    sink = n * 31; // line: innermost
}

INLINE void middle(int n)
{
    innermost(n + sink); // line: middle
    sink++;
}

__attribute__((noinline)) void outermost(int n)
{
    middle(n); // line: outermost
    sink--;
}

static __attribute__((noinline)) int takes_member(const struct pair *pair)
{
    return printf("%d\n", pair->used) + 1;
}

static __attribute__((noinline)) int takes_constant(int n, int step)
{
    for (int i = 0; i < n; i += step)
        sink += i;
    return sink;
}

int has_early_exit(int n)
{
    if (__builtin_expect(n < 100, 1))
        return 0;
    for (int i = 0; i < n; i++) {
        printf("%d %d %d\n", i, n, sink);
        printf("%d %d %d\n", n, i, sink);
        printf("%d %d %d\n", sink, n, i);
    }
    return sink;
}

__attribute__((noinline)) int has_cold_path(int n)
{
    if (n == 12345)
        abort();
    return sink + n;
}

static __attribute__((noinline)) int helper(int n)
{
    return sink * n + 1;
}

__attribute__((noinline)) int __private_name(int n)
{
    return sink / n;
}

int public_name(int n) __attribute__((weak, alias("__private_name")));

int main(int argc, char **argv)
{
    struct pair pair = {.used = (int)strlen(argv[0])};
    outermost(argc);
    return takes_member(&pair) + takes_constant(argc, 3) + takes_constant(sink, 3) +
           has_early_exit(argc) + has_early_exit(sink) + has_cold_path(argc) + helper(argc) +
           twin_entry(argc) + public_name(argc);
}
