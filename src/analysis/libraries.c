#include "analysis/libraries.h"

#include "base/short_name.h"
#include "base/text.h"

static bool is_system_path(const char *path)
{
    return string_starts_with(path, "/lib/") || string_starts_with(path, "/lib64/") ||
           string_starts_with(path, "/usr/lib/") || string_starts_with(path, "/usr/lib64/") ||
           strstr(path, "/usr/include/") || strstr(path, "/include/c++/");
}

// Names that only the implementation may use also give away a library that was linked statically.
static bool is_library_name(const char *name)
{
    if (!string_starts_with(name, "std::"))
        return name[0] == '_' || string_starts_with(name, "pthread_") || strstr(name, "@plt");
    AUTO_FREE char *without_return_type = short_name(name);
    return string_starts_with(without_return_type, "std::");
}

bool is_library_code(const struct profile *profile, module_id module, function_id function,
                     string_id file)
{
    return is_system_path(profile_text(profile, profile->modules.items[module].path)) ||
           is_system_path(profile_text(profile, file)) ||
           is_library_name(profile_text(profile, profile->functions.items[function].name));
}

bool *library_functions(const struct profile *profile)
{
    bool *is_library = NEW(bool, profile->functions.count);
    AUTO_FREE bool *is_judged = NEW(bool, profile->functions.count);
    vec_each (location, &profile->locations) {
        for (frame_id frame = location->frame; frame;
             frame = profile->frames.items[frame].inlined_into) {
            function_id id = profile->frames.items[frame].function;
            const struct function *function = &profile->functions.items[id];
            if (!is_judged[id] && function->role <= DWELL_ROLE_UNNAMED)
                is_library[id] = is_library_code(profile, location->module, id, function->file);
            is_judged[id] = true;
        }
    }
    return is_library;
}
