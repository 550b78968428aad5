#include "shapes.h"

#include <ctime>

static void think()
{
    for (std::clock_t start = std::clock(); std::clock() - start < CLOCKS_PER_SEC / 10;)
        for (int turn = 0; turn < 1000000; turn++)
            __asm__ volatile("" : "+r"(turn));
}

static int survey(int plots)
{
    int total = 0;
    for (int side = 0; side < plots; side++)
        total += shapes::area(side);
    think();
    return total;
}

int main()
{
    return survey(10) + survey(20) == 0;
}
