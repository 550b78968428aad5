// What the files of the program call in each other.
#pragma once

// For the comparisons in which static functions defeat GNU gprof, such as on PPC64.
#ifdef WITHOUT_STATICS
#define LOCAL
#else
#define LOCAL static
#endif

#ifdef __cplusplus
extern "C" {
#endif

void leaf(void);
void busy(int ms);
int parse(const char *text);
void draw_shapes(void);

#ifdef __cplusplus
}
#endif
