/* dwell's runtime. A program needs this header only to talk to the profiler: samples need no
 * change to it, and call counts need only -pg. */
#ifndef DWELL_H
#define DWELL_H

#define DWELL_VERSION_MAJOR 0
#define DWELL_VERSION_MINOR 1
#define DWELL_VERSION_PATCH 0

#endif
