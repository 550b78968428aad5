// Each of the ways in which a Windows compiler decorates a name.
#ifndef _WIN32
#define __stdcall  // NOLINT(bugprone-reserved-identifier)
#define __fastcall // NOLINT(bugprone-reserved-identifier)
#endif
#define APART __attribute__((noipa))

static volatile int sink;

static inline int inlined(int n)
{
    sink = n; // line: inlined
    return sink;
}

APART static int file_local(int n)
{
    return inlined(n) * 3; // line: inlining
}

APART static int __stdcall local_standard_call(int a, int b)
{
    return file_local(a) + b;
}

APART int __stdcall standard_call(int a, int b)
{
    return local_standard_call(a, b) + b;
}

APART int __fastcall fast_call(int a, int b)
{
    return standard_call(a, b) + a;
}

__attribute__((weak)) int weak_one(int n)
{
    return fast_call(n, 1) + 1;
}

APART int eight_ch(int n)
{
    return weak_one(n) + 2;
}

int main(void)
{
    return eight_ch(sink) & 1;
}
