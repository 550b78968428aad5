// Direct and mutual recursion, code inlined from a header, and a second thread.
#include <pthread.h>
#include <stdlib.h>

static volatile long sink;

__attribute__((noinline)) static long fib(long n)
{
    return sink = n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static void odd(long n);

__attribute__((noinline)) static void even(long n)
{
    if (n)
        odd(n - 1);
    sink += fib(5);
}

__attribute__((noinline)) static void odd(long n)
{
    if (n)
        even(n - 1);
    sink += atol("12"); // NOLINT: the C library defines it inline
}

static void *beside(void *unused)
{
    fib(10);
    return unused;
}

int main(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, beside, NULL) != 0 || pthread_join(thread, NULL) != 0)
        return 1;
    fib(15);
    even(20);
    odd(7);
    return 0;
}
