// Seeded random numbers that are the same on every machine (SplitMix64).
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct random {
    uint64_t state; // starts as the seed
};

static inline uint64_t random_bits(struct random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline uint32_t random_below(struct random *random, uint64_t limit)
{
    return (uint32_t)(random_bits(random) % limit);
}

static inline bool random_one_in(struct random *random, uint32_t times)
{
    return random_below(random, times) == 0;
}
