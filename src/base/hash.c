#include "base/hash.h"

enum { FIRST_SLOT_COUNT = 16, MOST_ROWS = 1 << 30 };

void hash_index_deinit(struct hash_index *index)
{
    free(index->slots);
    *index = (struct hash_index){0};
}

static void place(struct hash_index *index, struct hash_slot slot)
{
    uint32_t at = slot.hash;
    while (index->slots[at & index->mask].row_plus_one)
        at++;
    index->slots[at & index->mask] = slot;
}

static void grow(struct hash_index *index)
{
    struct hash_slot *old = index->slots;
    size_t old_count = old ? (size_t)index->mask + 1 : 0;
    size_t new_count = old ? 2 * old_count : FIRST_SLOT_COUNT;
    index->slots = NEW(struct hash_slot, new_count);
    index->mask = (uint32_t)(new_count - 1);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].row_plus_one)
            place(index, old[i]);
    free(old);
}

void hash_index_add(struct hash_index *index, uint32_t hash, size_t row)
{
    if (row >= MOST_ROWS)
        memory_exhausted();
    if (!index->slots || index->count >= index->mask - index->mask / 4)
        grow(index);
    place(index, (struct hash_slot){hash, (uint32_t)row + 1});
    index->count++;
}

void id_map_deinit(struct id_map *map)
{
    hash_index_deinit(&map->index);
    vec_deinit(&map->entries);
}

uint32_t id_map_get(const struct id_map *map, uint64_t key)
{
    struct id_entry entry = {.key = key};
    uint32_t row = hash_find(&map->index, &map->entries, &entry, key);
    return row == HASH_ABSENT ? 0 : map->entries.items[row].value;
}

void id_map_set(struct id_map *map, uint64_t key, uint32_t value)
{
    struct id_entry entry = {.key = key};
    uint32_t row = hash_intern(&map->index, &map->entries, &entry, key);
    map->entries.items[row].value = value;
}
