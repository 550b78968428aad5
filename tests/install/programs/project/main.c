#include "parts/parts.h"

#include <dwell.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **arguments)
{
    if (count != 3 || strcmp(arguments[2], "two words") != 0)
        return 1;
    DWELL_ZONE("all");
    for (long left = strtol(arguments[1], NULL, 10); left > 0; left--)
        outer();
    return 0;
}
