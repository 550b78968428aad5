// Templates, overloads, a class, and two threads, one with a name that a terminal would obey.
#include "spin.h"

#include <pthread.h>

namespace shapes
{
template <typename T> struct Box {
    NOINLINE static void fill(int ms)
    {
        SPIN_MS(ms);
    }
};

template <typename T> NOINLINE void alone(T ms)
{
    SPIN_MS(ms);
}

NOINLINE void draw(int ms)
{
    SPIN_MS(ms);
}

NOINLINE void draw(double ms)
{
    SPIN_MS(ms);
}
} // namespace shapes

NOINLINE static void *worker(void * /*unused*/)
{
    pthread_setname_np(pthread_self(), "=a,\"b\"\033[2J");
    shapes::alone(100L);
    return nullptr;
}

int main()
{
    shapes::Box<int>::fill(250);
    shapes::Box<char>::fill(150);
    for (int i = 0; i < 20; i++)
        shapes::draw(3);
    shapes::draw(40.0);
    pthread_t thread;
    return pthread_create(&thread, nullptr, worker, nullptr) || pthread_join(thread, nullptr);
}
