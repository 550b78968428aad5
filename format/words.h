// Carries blocks through a write-only port of 16- or 32-bit words. Each word names its CPU, so
// CPUs may share the port with no lock. Freestanding.
#ifndef DWELL_FORMAT_WORDS_H
#define DWELL_FORMAT_WORDS_H

#include <stddef.h>
#include <stdint.h>

// A word's top byte is a mark plus the CPU's number. The others are data, the first lowest.
enum { DWELL_WORD_MARK_16 = 0xd0, DWELL_WORD_MARK_32 = 0xe0, DWELL_WORD_CPUS = 16 };

static inline unsigned dwell_word_mark(unsigned word_size)
{
    return word_size == 2 ? DWELL_WORD_MARK_16 : DWELL_WORD_MARK_32;
}

// Takes the next word's data from `*at`, which it moves towards `end`. `word_size` is 2 or 4.
static inline uint32_t dwell_next_word(const uint8_t **at, const uint8_t *end, unsigned cpu,
                                       unsigned word_size)
{
    unsigned data_bits = 8 * (word_size - 1);
    uint32_t word = (uint32_t)(dwell_word_mark(word_size) + cpu) << data_bits;
    for (unsigned shift = 0; shift < data_bits && *at < end; shift += 8)
        word |= (uint32_t) * (*at)++ << shift;
    return word;
}

#endif
