#include "report/annotate/arrows.h"

enum { UP = 1, DOWN = 2, RIGHT = 4, LEFT = 8 };

void arrows_deinit(struct arrows *arrows)
{
    vec_deinit(&arrows->arrows);
    vec_deinit(&arrows->rows);
}

void arrows_add(struct arrows *arrows, size_t from, size_t to)
{
    if (from != to)
        vec_push(&arrows->arrows, (struct arrow){from, to});
}

static size_t length_of(const struct arrow *arrow)
{
    return MAX(arrow->from, arrow->to) - MIN(arrow->from, arrow->to);
}

static int compare_lengths(const void *left, const void *right)
{
    const struct arrow *a = left, *b = right;
    return length_of(a) != length_of(b) ? COMPARE(length_of(a), length_of(b))
                                        : COMPARE(a->from, b->from);
}

static void place(struct arrows *arrows, const struct arrow *arrow)
{
    size_t top = MIN(arrow->from, arrow->to), bottom = MAX(arrow->from, arrow->to);
    for (size_t lane = 0; lane < ARROW_LANES; lane++) {
        size_t row = top;
        while (row <= bottom && !arrows->rows.items[row].lanes[lane])
            row++;
        if (row <= bottom)
            continue;
        for (row = top; row <= bottom; row++)
            arrows->rows.items[row].lanes[lane] = row == top      ? DOWN | RIGHT
                                                  : row == bottom ? UP | RIGHT
                                                                  : UP | DOWN;
        arrows->rows.items[arrow->to].is_target = true;
        arrows->lanes_used = MAX(arrows->lanes_used, lane + 1);
        return;
    }
}

void arrows_lay_out(struct arrows *arrows, size_t row_count)
{
    vec_extend_to(&arrows->rows, row_count);
    vec_sort(&arrows->arrows, compare_lengths);
    vec_each (arrow, &arrows->arrows)
        place(arrows, arrow);
}

static const char *glyph(unsigned ways, bool has_unicode)
{
    static const char *const glyphs[][2] = {
        [0] = {" ", " "},
        [UP | DOWN] = {"|", "│"},
        [DOWN | RIGHT] = {",", "╭"},
        [UP | RIGHT] = {"`", "╰"},
        [LEFT] = {"-", "─"},
        [LEFT | UP | DOWN] = {"|", "│"},
        [LEFT | DOWN | RIGHT] = {"+", "┬"},
        [LEFT | UP | RIGHT] = {"+", "┴"},
    };
    return glyphs[ways][has_unicode];
}

void arrows_draw(const struct arrows *arrows, size_t index, enum arrow_part part, bool has_unicode,
                 text_buffer *margin)
{
    const struct arrow_row *row = &arrows->rows.items[index];
    unsigned across = 0;
    for (size_t lane = arrows->lanes_used; lane--;) {
        unsigned ways = row->lanes[lane];
        if (part != ARROWS_AT)
            ways = ways & (part == ARROWS_ABOVE ? UP : DOWN) ? UP | DOWN : 0;
        text_append(margin, glyph(ways | across, has_unicode));
        across |= ways & RIGHT ? LEFT : 0;
    }
    if (arrows->lanes_used)
        text_append(margin, across && row->is_target ? ">" : glyph(across, has_unicode));
}
