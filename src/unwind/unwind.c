#include "unwind/unwind.h"

#include "unwind/search.h"

void unwinder_deinit(struct unwinder *unwinder)
{
    vec_each (tables, &unwinder->tables)
        rule_tables_deinit(tables);
    vec_deinit(&unwinder->tables);
    vec_deinit(&unwinder->sites);
    id_map_deinit(&unwinder->links);
    arena_deinit(&unwinder->arena);
}

void unwind(struct unwinder *unwinder, const struct snapshot *snapshot, u32_vec *locations)
{
    struct walk walk = walk_begin(unwinder, snapshot);
    enum step result = STEPPED;
    for (size_t left = walk_most_steps(snapshot); result == STEPPED && left > 0; left--) {
        vec_push(locations, walk.at.location);
        result = walk_step(&walk);
        if (result == NEEDS_FRAME_POINTER && search_frame_pointer(&walk))
            result = walk_step(&walk);
    }
    if (result != REACHED_ROOT)
        vec_push(locations, builder_placeholder(unwinder->builder, result == RAN_OUT_OF_STACK
                                                                       ? DWELL_ROLE_CUT_OFF
                                                                       : DWELL_ROLE_NO_RULES));
}
