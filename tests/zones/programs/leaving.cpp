// Leaves zones in every way but the usual one. A zone left open would swallow the next.
#include <dwell.h>
#include <stdexcept>

static int by_return(int turn)
{
    DWELL_ZONE("return");
    if (turn % 2)
        return 1;
    return 0;
}

static void by_goto(int turn)
{
    {
        DWELL_ZONE("goto");
        if (turn % 2)
            goto out;
    }
out:
    DWELL_ZONE("after goto");
}

static void by_exception()
{
    DWELL_ZONE("thrown through");
    DWELL_ZONE("throw");
    throw std::runtime_error("leaving");
}

int main()
{
    for (int turn = 0; turn < 10; turn++) {
        by_return(turn);
        by_goto(turn);
        try {
            by_exception();
        } catch (const std::runtime_error &) {
            DWELL_ZONE("catch");
        }
    }
}
