// Lets a program look at the memory that it shares with the recorder.
#pragma once

#include "../../../format/segment.h"
#include "hooks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Where this offset in the segment is mapped.
NOT_COUNTED static void *segment_at(unsigned long wanted)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    unsigned long start, end, offset;
    for (char line[4096]; fgets(line, sizeof line, maps);) {
        if (strstr(line, "memfd:dwell") && sscanf(line, "%lx-%lx %*s %lx", &start, &end, &offset) &&
            wanted - offset < end - start) {
            fclose(maps);
            return (char *)start + (wanted - offset);
        }
    }
    exit(1);
}
