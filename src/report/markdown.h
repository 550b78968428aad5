// Tables and notes as GitHub's Markdown. Whatever may come from a profile goes in a code span,
// where it cannot become a link, a tag or a mention.
#pragma once

#include "report/table.h"

// Columns of figures, which are those aligned right, are written as they are. The table must have
// been filled without colour.
void markdown_print_table(const struct table *table);
void markdown_print_notes(const struct report *report);
