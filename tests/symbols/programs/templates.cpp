// Deep inline chains, and functions to which GCC gives no linkage name.
#include <algorithm>
#include <cstdio>
#include <map>
#include <vector>

volatile int sink;

namespace shapes
{
namespace
{
struct Tally {
    __attribute__((always_inline)) void add(int n)
    {
        sink = sink + n;
    }
};
} // namespace

template <typename T> struct Box {
    std::vector<T> items;
    void arrange();
};

template <typename T> __attribute__((noinline)) void Box<T>::arrange()
{
    std::sort(items.begin(), items.end(), [](T a, T b) { return a % 7 < b % 7; });
}

struct Walker {
    void walk(int n);
};

void Walker::walk(int n)
{
    auto step = [](int by) { sink = sink * by; }; // line: lambda
    step(n);
    Tally().add(n);
}
} // namespace shapes

int main(int argc, char **)
{
    shapes::Box<int> box;
    std::map<int, int> counts;
    for (int i = 0; i < argc * 100; i++)
        box.items.push_back(counts[i % 13]++);
    box.arrange();
    shapes::Walker().walk(argc);
    std::printf("%d\n", box.items[0]);
}
