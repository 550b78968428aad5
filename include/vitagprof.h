/* The interface of vitagprof, for the PS Vita. Compile with -pg and link with -lvitagprof. The
 * first profiled function starts a run, and nothing is written at exit. See docs/vita.md. */
#ifndef VITAGPROF_H
#define VITAGPROF_H

#ifdef __cplusplus
extern "C" {
#endif

/* Throws away the run in progress, if any, and begins a new one. */
__attribute__((no_instrument_function)) void gprof_start(void);

/* Ends the run in progress, if any; only gprof_start begins another. If `should_dump` is not 0, it
 * writes a capture to a name that ends in ".dwell", and a gmon.out to any other. NULL stands for
 * "ux0:/data/gmon.out". */
__attribute__((no_instrument_function)) void gprof_stop(const char *filename, int should_dump);

/* Only in dwell. 0 if the latest run started and was written as asked, or else the system's
 * negative error code. The failure is also told on stderr. */
__attribute__((no_instrument_function)) int gprof_error(void);

#ifdef __cplusplus
}
#endif

#endif
