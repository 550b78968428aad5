// Without the x87 and vector registers, GCC leaves 64-bit atomics to libatomic, which the runtime
// must not need. These are the ones that it uses.
#include <stdbool.h>
#include <stdint.h>

#define REPLACES(name) __asm__(name) __attribute__((weak, visibility("hidden")))

uint64_t dwell_atomic_load(volatile uint64_t *at, int order) REPLACES("__atomic_load_8");
void dwell_atomic_store(volatile uint64_t *at, uint64_t value, int order)
    REPLACES("__atomic_store_8");
uint64_t dwell_atomic_or(volatile uint64_t *at, uint64_t bits, int order)
    REPLACES("__atomic_fetch_or_8");
uint64_t dwell_atomic_add(volatile uint64_t *at, uint64_t more, int order)
    REPLACES("__atomic_fetch_add_8");
uint64_t dwell_atomic_swap(volatile uint64_t *at, uint64_t value, int order)
    REPLACES("__atomic_exchange_8");
bool dwell_atomic_swap_if(volatile uint64_t *at, uint64_t *expected, uint64_t value, int order,
                          int order_if_not) REPLACES("__atomic_compare_exchange_8");

// Returns the old value.
static uint64_t update(volatile uint64_t *at, uint64_t kept, uint64_t added)
{
    for (;;) {
        uint64_t old = *at;
        if (__sync_bool_compare_and_swap(at, old, (old & kept) + added))
            return old;
    }
}

uint64_t dwell_atomic_load(volatile uint64_t *at, int order)
{
    (void)order;
    return update(at, UINT64_MAX, 0);
}

void dwell_atomic_store(volatile uint64_t *at, uint64_t value, int order)
{
    (void)order;
    update(at, 0, value);
}

uint64_t dwell_atomic_or(volatile uint64_t *at, uint64_t bits, int order)
{
    (void)order;
    return update(at, ~bits, bits);
}

uint64_t dwell_atomic_add(volatile uint64_t *at, uint64_t more, int order)
{
    (void)order;
    return update(at, UINT64_MAX, more);
}

uint64_t dwell_atomic_swap(volatile uint64_t *at, uint64_t value, int order)
{
    (void)order;
    return update(at, 0, value);
}

bool dwell_atomic_swap_if(volatile uint64_t *at, uint64_t *expected, uint64_t value, int order,
                          int order_if_not)
{
    (void)order;
    (void)order_if_not;
    uint64_t wanted = *expected;
    *expected = __sync_val_compare_and_swap(at, wanted, value);
    return *expected == wanted;
}
