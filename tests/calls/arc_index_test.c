#include "runtime/core/arc_index.h"

#include "base/memory.h"
#include "support/unit.h"

#include <stdlib.h>

enum { ARCS = 20000 };

static struct dwell_arc_index *make_empty(void)
{
    return (void *)NEW(char, dwell_arc_index_size(1));
}

static struct dwell_arc_index *replace(struct dwell_arc_index *old)
{
    size_t slot_count = dwell_arc_index_slots_needed(old);
    struct dwell_arc_index *index =
        dwell_arc_index_rebuild(NEW(char, dwell_arc_index_size(slot_count)), slot_count, old);
    free(old);
    return index;
}

static struct dwell_arc_index *add(struct dwell_arc_index *index, struct dwell_arc *arc)
{
    if (dwell_arc_index_is_full(index))
        index = replace(index);
    assert_null(dwell_arc_index_find(index, arc->site, arc->callee));
    dwell_arc_index_add(index, arc);
    return index;
}

TEST(zeroed_memory_is_a_full_index_with_no_arcs)
{
    AUTO_FREE struct dwell_arc_index *index = make_empty();
    assert_true(dwell_arc_index_is_full(index));
    assert_null(dwell_arc_index_find(index, 0x1000, 0x2000));
}

// The widest spacing leaves the hash nothing to tell the arcs apart by.
TEST(every_arc_is_found_however_the_code_is_spaced)
{
    static const uint64_t spacings[] = {1, 5, 64, 4096, UINT64_C(1) << 32};
    AUTO_FREE struct dwell_arc *arcs = NEW(struct dwell_arc, ARCS);
    for (size_t s = 0; s < COUNT_OF(spacings); s++) {
        size_t count = spacings[s] >> 32 ? 500 : ARCS;
        AUTO_FREE struct dwell_arc_index *index = make_empty();
        for (size_t i = 0; i < count; i++) {
            arcs[i] = (struct dwell_arc){.site = 0x400000 + i / 100 * spacings[s],
                                         .callee = 0x500000 + i % 100 * spacings[s]};
            index = add(index, &arcs[i]);
        }
        for (size_t i = 0; i < count; i++)
            assert_ptr_equal(dwell_arc_index_find(index, arcs[i].site, arcs[i].callee), &arcs[i]);
    }
}

TEST(retired_arcs_are_not_found_and_do_not_make_the_index_grow)
{
    AUTO_FREE struct dwell_arc *arcs = NEW(struct dwell_arc, ARCS);
    AUTO_FREE struct dwell_arc_index *index = replace(make_empty());
    uintptr_t first_size = index->size;
    for (size_t i = 0; i < ARCS; i++) {
        arcs[i] = (struct dwell_arc){.site = 0x1000, .callee = 0x2000};
        index = add(index, &arcs[i]);
        assert_ptr_equal(dwell_arc_index_find(index, 0x1000, 0x2000), &arcs[i]);
        arcs[i].callee |= DWELL_ARC_RETIRED;
    }
    assert_int_equal(index->size, first_size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zeroed_memory_is_a_full_index_with_no_arcs),
        cmocka_unit_test(every_arc_is_found_however_the_code_is_spaced),
        cmocka_unit_test(retired_arcs_are_not_found_and_do_not_make_the_index_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
