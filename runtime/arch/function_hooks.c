// The hooks of -finstrument-functions.
//
// An inlined function calls them too, but with the return address of the function that holds it.
// Only the binary can tell the two cases apart, so an entry counts as two arcs that meet at the
// hook's return address. Whoever reads them keeps the one that is true.
#include "runtime/arch/hook.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
#pragma GCC visibility push(default)
void __cyg_profile_func_enter(void *function, void *site);
void __cyg_profile_func_exit(void *function, void *site);
#pragma GCC visibility pop

// Readers step back from an arc's ends, and Thumb's lowest bit is dropped.
enum { INTO_FUNCTION = 2 };

void __cyg_profile_func_enter(void *function, void *site)
{
    uintptr_t entry = (uintptr_t)__builtin_return_address(0);
    dwell_count_call((uintptr_t)site, entry);
    dwell_count_call(entry, (uintptr_t)function + INTO_FUNCTION);
}

void __cyg_profile_func_exit(void *function, void *site)
{
    (void)function;
    (void)site;
}
// NOLINTEND(bugprone-reserved-identifier)
