#include "base/path.h"

#include "support/unit.h"

#include <stdlib.h>
#include <sys/stat.h>

static void check(char *path, const char *expected)
{
    assert_non_null(path);
    assert_string_equal(path, expected);
    free(path);
}

TEST(a_path_splits_at_its_last_slash)
{
    assert_string_equal(path_base("/usr/lib/libc.so"), "libc.so");
    assert_string_equal(path_base("C:\\src\\main.c"), "main.c");
    assert_string_equal(path_base("/"), "/");
    check(path_directory("/usr/lib/libc.so"), "/usr/lib");
    check(path_directory("/app"), "/");
    check(path_directory("app"), ".");
}

TEST(resolving_removes_dots)
{
    check(path_resolve("/build/out", "../src/./a.c"), "/build/src/a.c");
    check(path_resolve("/build", "/usr//include/a.h"), "/usr/include/a.h");
    check(path_resolve(NULL, "../../a/../b.c"), "../../b.c");
    check(path_resolve("./csu", "../sysdeps/start.S"), "sysdeps/start.S");
    check(path_resolve("/build", "../../a.c"), "/a.c");
    check(path_resolve("src", ".."), ".");
    check(path_resolve(NULL, ""), "");
}

TEST(absolute_paths_from_windows_stay_alone)
{
    check(path_resolve("/build", "C:/src/a.c"), "C:/src/a.c");
    check(path_resolve("/build", "c:\\src\\a.c"), "c:\\src\\a.c");
    check(path_resolve("/build", "\\\\server\\a.c"), "\\\\server\\a.c");
    check(path_resolve("/build", "a:b.c"), "/build/a:b.c");
}

TEST(resolving_in_two_steps_is_resolving_in_one)
{
    static const char *const steps[] = {"a", "bc", ".", "..", "...", "a/", "../.."};
    struct rng rng = {1};
    for (int round = 0; round < 5000; round++) {
        const char *picked[4];
        for (size_t i = 0; i < COUNT_OF(picked); i++)
            picked[i] = steps[rng_below(&rng, COUNT_OF(steps))];
        AUTO_FREE char *start = string_format("%s%s", round % 2 ? "/" : "", picked[0]);
        AUTO_FREE char *rest = string_format("%s/%s/%s", picked[1], picked[2], picked[3]);
        AUTO_FREE char *inner = path_resolve(NULL, rest);
        AUTO_FREE char *at_once = path_resolve(start, rest);
        check(path_resolve(start, inner), at_once);
    }
}

TEST(commands_are_found_along_the_search_path)
{
    const char *file = scratch_file("", 0);
    AUTO_FREE char *folder = path_directory(file);
    AUTO_FREE char *search = string_format("/no/such/folder:%s", folder);
    setenv("PATH", search, 1);
    assert_null(path_find_command(path_base(file)));
    check(path_find_command(file), file);
    assert_int_equal(chmod(file, 0700), 0);
    check(path_find_command(path_base(file)), file);
    assert_null(path_find_command("."));
    assert_null(path_find_command("./no-such-command"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_splits_at_its_last_slash),
        cmocka_unit_test(resolving_removes_dots),
        cmocka_unit_test(absolute_paths_from_windows_stay_alone),
        cmocka_unit_test(resolving_in_two_steps_is_resolving_in_one),
        cmocka_unit_test(commands_are_found_along_the_search_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
