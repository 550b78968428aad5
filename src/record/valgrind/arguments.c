#include "record/valgrind/arguments.h"

#include "base/text.h"
#include "record/valgrind/files.h"

#include <inttypes.h>

static const char *const always[] = {
    "valgrind",
    "--tool=callgrind",
    "--quiet",
    "--sigill-diagnostics=yes",
    "--vgdb=no",
    "--trace-children=yes",
    "--separate-threads=yes",
    "--dump-instr=yes",
    "--collect-jumps=yes",
};

// A child inherits its parent's counts, and exec discards them. Writing them out just before also
// sets them to zero, so that each is written once. posix_spawn() and system() go through clone.
static const char *const forks_and_execs[] = {"fork",   "_Fork",    "vfork",  "clone",
                                              "execve", "execveat", "fexecve"};

// How a function's name may go on: with C++ parameters, or as a copy that the compiler made. Parts
// split off it are left out, since entering a second match would turn the counting off.
static const char *const name_endings[] = {
    "",    ".isra.?",   ".constprop.?",        ".constprop.?.isra.?",
    "(*)", "(*) const", "(*) [clone .isra.?]", "(*) [clone .constprop.?]",
};

bool valgrind_option_is_reserved(const char *option)
{
    static const char *const reserved[] = {
        "--tool=", "--log-", "--xml", "--callgrind-out-file=", "--help", "--version",
    };
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (string_starts_with(option, reserved[i]))
            return true;
    return false;
}

static void add_simulation(const struct valgrind_options *options, string_vec *words)
{
    static const char *const names[] = {[CACHE_I1] = "I1", [CACHE_D1] = "D1", [CACHE_LL] = "LL"};
    const char *answer = options->simulates_caches ? "yes" : "no";
    vec_push(words, string_format("--cache-sim=%s", answer));
    vec_push(words, string_format("--branch-sim=%s", answer));
    for (int level = 0; level < CACHE_LEVELS; level++) {
        struct cache_geometry cache = options->caches[level];
        if (cache.size)
            vec_push(words, string_format("--%s=%" PRId64 ",%" PRId64 ",%" PRId64, names[level],
                                          cache.size, cache.ways, cache.line));
    }
}

void valgrind_arguments(const struct record_options *recording,
                        const struct valgrind_options *options, const char *folder,
                        string_vec *words)
{
    for (size_t i = 0; i < COUNT_OF(always); i++)
        vec_push(words, string_copy(always[i]));
    vec_push(words, string_format("--log-file=%s/" LOG_PREFIX "%%p", folder));
    vec_push(words, string_format("--callgrind-out-file=%s/" COUNTS_PREFIX "%%p", folder));
    for (size_t i = 0; i < COUNT_OF(forks_and_execs); i++)
        vec_push(words, string_format("--dump-before=%s", forks_and_execs[i]));
    add_simulation(options, words);
    if (recording->starts_paused)
        vec_push(words, string_copy("--instr-atstart=no"));
    for (size_t i = 0; options->only && i < COUNT_OF(name_endings); i++)
        vec_push(words, string_format("--toggle-collect=%s%s", options->only, name_endings[i]));
    vec_each (option, &options->passed_on)
        vec_push(words, string_copy(*option));

    vec_push(words, string_copy("--"));
    for (char *const *word = recording->command; *word; word++)
        vec_push(words, string_copy(*word));
    vec_push(words, NULL);
    words->count--;
}
