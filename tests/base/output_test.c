// An output appears whole or not at all.
#include "base/output.h"
#include "support/unit.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/dwell-test-XXXXXX";

static int enter_folder(__attribute__((unused)) void **state)
{
    umask(0022);
    return !mkdtemp(folder) || chdir(folder) != 0;
}

static int remove_folder(__attribute__((unused)) void **state)
{
    return rmdir(folder);
}

// Empties the folder, and returns how many files it held.
static int remove_files(void)
{
    int count = 0;
    DIR *files = opendir(".");
    for (struct dirent *file; (file = readdir(files));)
        count += unlink(file->d_name) == 0;
    closedir(files);
    return count;
}

static void assert_holds(const char *path, const char *expected)
{
    char text[100] = "";
    int descriptor = open(path, O_RDONLY);
    assert_true(read(descriptor, text, sizeof text - 1) >= 0);
    close(descriptor);
    assert_string_equal(text, expected);
}

static mode_t mode_of(const char *path)
{
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    return status.st_mode;
}

static struct error *save(const char *path, const char *text)
{
    CLEANUP(output_deinit) struct output output;
    TRY(output_open(&output, path));
    output_format(&output, "%s", text);
    return output_commit(&output);
}

TEST(a_file_is_private_until_it_is_whole)
{
    struct output output;
    assert_ok(output_open(&output, "out"));
    output_write(&output, "new", 3);
    assert_int_equal(access("out", F_OK), -1);
    assert_int_equal(mode_of(output.temporary), S_IFREG | 0600);
    assert_ok(output_commit(&output));
    assert_holds("out", "new");
    assert_int_equal(mode_of("out"), S_IFREG | 0644);
    assert_int_equal(remove_files(), 1);
}

TEST(an_abandoned_output_leaves_the_old_file)
{
    assert_ok(save("out", "old"));
    struct output output;
    assert_ok(output_open(&output, "out"));
    output_write(&output, "new", 3);
    output_deinit(&output);
    assert_holds("out", "old");
    assert_int_equal(remove_files(), 1);
}

TEST(a_failed_write_leaves_the_old_file)
{
    assert_ok(save("out", "old"));
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    (void)signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5, usual.rlim_max});
    struct error *error = save("out", "more than five bytes");
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_error(error, "out: cannot write it: File too large");
    assert_holds("out", "old");
    assert_int_equal(remove_files(), 1);
}

TEST(links_and_permissions_are_kept)
{
    assert_int_equal(symlink("out", "link"), 0);
    assert_ok(save("link", "old"));
    chmod("out", 0640);
    assert_ok(save("link", "new"));
    assert_holds("out", "new");
    assert_true(S_ISLNK(mode_of("link")));
    assert_int_equal(mode_of("out"), S_IFREG | 0640);
    assert_int_equal(remove_files(), 2);
}

TEST(a_pipe_is_written_directly)
{
    assert_int_equal(mkfifo("pipe", 0600), 0);
    int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    assert_ok(save("pipe", "text"));
    char text[8] = "";
    assert_int_equal(read(reader, text, sizeof text), 4);
    close(reader);
    assert_true(S_ISFIFO(mode_of("pipe")));
    assert_int_equal(remove_files(), 1);
}

TEST(standard_output_is_written_where_it_stands)
{
    assert_int_equal(fflush(stdout), 0);
    int usual = dup(STDOUT_FILENO), log = open("log", O_WRONLY | O_CREAT | O_APPEND, 0600);
    dup2(log, STDOUT_FILENO);
    struct error *by_dash = save("-", "one "), *by_name = save("log", "two");
    dup2(usual, STDOUT_FILENO);
    close(usual);
    close(log);
    assert_ok(by_dash);
    assert_ok(by_name);
    assert_holds("log", "one two");
    assert_int_equal(remove_files(), 1);
}

TEST(what_cannot_be_written_is_named)
{
    assert_error(save("absent/out", ""), "absent/out: cannot write it: No such file");
    assert_error(save(".", ""), ".: cannot write it: Is a directory");
    assert_error(save("", ""), "No such file");
    assert_int_equal(remove_files(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_is_private_until_it_is_whole),
        cmocka_unit_test(an_abandoned_output_leaves_the_old_file),
        cmocka_unit_test(a_failed_write_leaves_the_old_file),
        cmocka_unit_test(links_and_permissions_are_kept),
        cmocka_unit_test(a_pipe_is_written_directly),
        cmocka_unit_test(standard_output_is_written_where_it_stands),
        cmocka_unit_test(what_cannot_be_written_is_named),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
