// C++ whose symbols are weak, aliased, overloaded or local. It needs no C++ library.
#include "parts.h"

namespace geometry
{

struct Shape {
    virtual int area() const = 0;
};

struct Square : Shape {
    explicit Square(int length);
    ~Square();
    int area() const override
    {
        return side * side;
    }
    int side;
};

Square::Square(int length) : side(length)
{
    leaf();
}

Square::~Square()
{
    leaf();
}

template <typename Number> Number power(Number base, int exponent)
{
    return exponent ? base * power(base, exponent - 1) : 1;
}

int operator+(const Shape &a, const Shape &b)
{
    return a.area() + b.area();
}

LOCAL void draw(int size)
{
    busy(size % 5);
}

LOCAL void draw(const Shape &shape)
{
    draw(shape.area());
}

} // namespace geometry

void draw_shapes()
{
    for (int side = 1; side < 6; side++) {
        geometry::Square square(side);
        geometry::draw(square);
        geometry::draw(square + square + geometry::power(side, 3));
        geometry::draw(static_cast<int>(geometry::power(2L, side)));
    }
}
