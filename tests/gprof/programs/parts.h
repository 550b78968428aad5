// What the files of the program call in each other.
#pragma once

// GNU gprof loses PPC64's static functions, so a comparison there must do without them.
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
