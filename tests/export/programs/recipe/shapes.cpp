#include "shapes.h"

static int square(int side)
{
    return side * side;
}

int shapes::area(int side)
{
    return square(side);
}
