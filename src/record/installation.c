#include "record/installation.h"

#include "base/memory.h"
#include "base/path.h"

#include <stdlib.h>

char *installation_runtime(void)
{
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return NULL;
    AUTO_FREE char *folder = path_directory(self);
    AUTO_FREE char *runtime = string_format("%s/../lib/libdwell.so", folder);
    return realpath(runtime, NULL);
}
