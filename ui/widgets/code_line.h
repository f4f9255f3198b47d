/*
 * Drawing the text of one line of a listing. Mnemonics, registers, constants and memory spaces have
 * their colours, guards stand in a column of their own, and one run of registers is lit.
 */
#ifndef UI_WIDGETS_CODE_LINE_H
#define UI_WIDGETS_CODE_LINE_H

#include "src/code/listing.h"
#include "src/lint/finding.h"
#include "ui/term/canvas.h"

struct code_look {
    const struct operand *cursor; /* whose registers are lit; or NULL */
    size_t skipped;               /* columns that have scrolled off to the left */
    enum role tint;               /* in place of all other colours, unless it is ROLE_PLAIN */
};

/* With its comment, and up to the pen's right edge. Returns whether it goes on beyond. */
bool draw_code_line(struct arena *arena, struct pen *pen, const struct listing *listing,
                    size_t line, struct code_look look);
/* The columns that an operand takes in the unscrolled line. Empty if it is not shown. */
struct extent operand_columns(const struct listing *listing, size_t line,
                              const struct operand *operand);

/* One column: ! for a warning, a dot for a note, and a blank for NULL. */
const char *finding_sign(const struct finding *finding);
enum role finding_role(const struct finding *finding);

#endif
