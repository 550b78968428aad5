/* dwell's runtime. A program needs this header only to talk to the profiler: samples need no
 * change to it, and call counts need only -pg. */
#ifndef DWELL_H
#define DWELL_H

#define DWELL_VERSION_MAJOR 0
#define DWELL_VERSION_MINOR 1
#define DWELL_VERSION_PATCH 0

/* Resume and pause the recording of this whole process, from any thread. They do not nest, and do
 * nothing unless the program is being recorded. See `dwell record --paused`. Link with -ldwell, or
 * remove the calls with -DDWELL_DISABLE. */
#ifdef DWELL_DISABLE
#define dwell_start() ((void)0)
#define dwell_stop() ((void)0)
#else
#ifdef __cplusplus
extern "C" {
#endif
void dwell_start(void);
void dwell_stop(void);
#ifdef __cplusplus
}
#endif
#endif

#endif
