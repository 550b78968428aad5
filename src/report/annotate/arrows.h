// Draws jumps in a margin, each in a lane of its own, with the shortest nearest to the code.
#pragma once

#include "base/text.h"

enum { ARROW_LANES = 8 };

// A zeroed set is empty.
struct arrows {
    VEC(struct arrow {
        size_t from; // a row
        size_t to;
    }) arrows;
    VEC(struct arrow_row {
        uint8_t lanes[ARROW_LANES]; // which way the lines go from each
        bool is_target;
    }) rows;
    size_t lanes_used;
};

void arrows_deinit(struct arrows *arrows);

void arrows_add(struct arrows *arrows, size_t from, size_t to);
// Call it once, after the last arrow. One for which no lane is free is left out.
void arrows_lay_out(struct arrows *arrows, size_t row_count);

enum arrow_part { ARROWS_ABOVE, ARROWS_AT, ARROWS_BELOW };

// Appends the margin of a row, or that of a line between it and its neighbour.
void arrows_draw(const struct arrows *arrows, size_t row, enum arrow_part part, bool has_unicode,
                 text_buffer *margin);
