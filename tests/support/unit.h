// What a unit test includes: cmocka, checks of errors, seeded randomness and scratch files.
#pragma once

#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

// Defines a test, for cmocka_unit_test(name).
#define TEST(name) static void name(__attribute__((unused)) void **state)

// The checks of errors destroy them.
#define assert_ok(error) check_ok(error, __FILE__, __LINE__)
#define assert_error(error, part) check_error(error, part, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

void check_ok(struct error *error, const char *file, int line);
void check_error(struct error *error, const char *part, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

// The same seed gives the same numbers everywhere: `struct rng rng = {.state = 1};`.
struct rng {
    uint64_t state;
};

uint64_t rng_next(struct rng *rng);
uint64_t rng_below(struct rng *rng, uint64_t limit);

// The path of a new file with these contents. It is removed when the program ends.
const char *scratch_file(const void *bytes, size_t size);
