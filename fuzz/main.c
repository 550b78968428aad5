// libFuzzer's way in. DWELL_FUZZ names the target; without it, the names are printed.
#include "fuzz/targets.h"

#include <stdio.h>
#include <stdlib.h>

static const struct fuzz_target *target;

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer's names
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    const char *name = getenv("DWELL_FUZZ");
    if (name && (target = fuzz_target_named(name)))
        return 0;
    for (target = fuzz_targets; target->name; target++)
        puts(target->name);
    exit(name != NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target->run((struct bytes){data, size}, target->detail);
    return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
