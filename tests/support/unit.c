#include "support/unit.h"

#include "base/vec.h"

#include <stdio.h>
#include <unistd.h>

void check_ok(struct error *error, const char *file, int line)
{
    if (!error)
        return;
    print_error("unexpected error: %s\n", error->message);
    error_destroy(error);
    _fail(file, line);
}

void check_error(struct error *error, const char *part, const char *file, int line)
{
    check_contains(error ? error->message : NULL, part, file, line);
    error_destroy(error);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("expected \"%s\" in: %s\n", part, text ? text : "(nothing)");
    _fail(file, line);
}

// SplitMix64.
uint64_t rng_next(struct rng *rng)
{
    uint64_t mixed = rng->state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

uint64_t rng_below(struct rng *rng, uint64_t limit)
{
    return rng_next(rng) % limit;
}

static VEC(char *) scratch_paths;

__attribute__((destructor)) static void remove_scratch_files(void)
{
    vec_each (path, &scratch_paths) {
        unlink(*path);
        free(*path);
    }
    vec_deinit(&scratch_paths);
}

const char *scratch_file(const void *bytes, size_t size)
{
    const char *folder = getenv("TMPDIR");
    char *path = string_format("%s/dwell-test-XXXXXX", folder && *folder ? folder : "/tmp");
    vec_push(&scratch_paths, path);
    int descriptor = mkstemp(path);
    assert_true(descriptor >= 0);
    assert_int_equal(write(descriptor, bytes, size), size);
    assert_int_equal(close(descriptor), 0);
    return path;
}
