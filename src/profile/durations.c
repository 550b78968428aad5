#include "profile/durations.h"

#include "base/units.h"

// With 64 buckets to each doubling, a bucket's middle is within 1/128 of all that it holds.
enum { FEW = 256, BUCKET_BITS = 6, BUCKETS_PER_DOUBLING = 1 << BUCKET_BITS };

static uint32_t bucket_of(int64_t ns)
{
    int shift = 63 - BUCKET_BITS - __builtin_clzll((uint64_t)ns | BUCKETS_PER_DOUBLING);
    return (uint32_t)(shift * BUCKETS_PER_DOUBLING + (ns >> shift));
}

static int64_t middle_of(uint32_t bucket)
{
    uint32_t shift = MAX(bucket / BUCKETS_PER_DOUBLING, 1) - 1;
    return ((int64_t)(bucket - shift * BUCKETS_PER_DOUBLING) << shift) + (INT64_C(1) << shift) / 2;
}

static void widen_to(struct durations *durations, uint32_t bucket)
{
    i64_vec *cells = &durations->cells;
    if (!cells->count)
        durations->first_bucket = bucket;
    if (bucket >= durations->first_bucket) {
        vec_extend_to(cells, bucket - durations->first_bucket + 1);
        return;
    }
    size_t old = cells->count, added = durations->first_bucket - bucket;
    vec_extend_to(cells, old + added);
    memmove(cells->items + added, cells->items, old * sizeof *cells->items);
    memset(cells->items, 0, added * sizeof *cells->items);
    durations->first_bucket = bucket;
}

static inline void add_to_bucket(struct durations *durations, uint32_t bucket, int64_t count)
{
    if (bucket - durations->first_bucket >= durations->cells.count)
        widen_to(durations, bucket);
    durations->cells.items[bucket - durations->first_bucket] += count;
}

static void become_histogram(struct durations *durations)
{
    AUTO_VEC i64_vec singles = durations->cells;
    durations->cells = (i64_vec){0};
    vec_each (ns, &singles)
        add_to_bucket(durations, bucket_of(*ns), 1);
}

void durations_deinit(struct durations *durations)
{
    vec_deinit(&durations->cells);
}

void durations_add(struct durations *durations, int64_t ns)
{
    if (durations->count == FEW)
        become_histogram(durations);
    if (durations->count++ < FEW)
        vec_push(&durations->cells, ns);
    else
        add_to_bucket(durations, bucket_of(ns), 1);
    durations->total_ns = add_saturating(durations->total_ns, ns);
    durations->most_ns = MAX(durations->most_ns, ns);
}

void durations_merge(struct durations *into, const struct durations *from)
{
    if (from->count <= FEW) {
        vec_each (ns, &from->cells)
            durations_add(into, *ns);
        return;
    }
    if (into->count <= FEW)
        become_histogram(into);
    for (uint32_t i = 0; i < from->cells.count; i++)
        add_to_bucket(into, from->first_bucket + i, from->cells.items[i]);
    into->count += from->count;
    into->total_ns = add_saturating(into->total_ns, from->total_ns);
    into->most_ns = MAX(into->most_ns, from->most_ns);
}

static int compare_durations(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

int64_t durations_percentile(const struct durations *durations, unsigned percent)
{
    int64_t rank = MAX((durations->count * percent + 99) / 100, 1);
    if (rank >= durations->count)
        return durations->most_ns;
    if (durations->count <= FEW) {
        int64_t sorted[FEW];
        memcpy(sorted, durations->cells.items, durations->cells.count * sizeof *sorted);
        qsort(sorted, durations->cells.count, sizeof *sorted, compare_durations);
        return sorted[rank - 1];
    }
    uint32_t cell = 0;
    while ((rank -= durations->cells.items[cell]) > 0)
        cell++;
    return MIN(middle_of(durations->first_bucket + cell), durations->most_ns);
}
