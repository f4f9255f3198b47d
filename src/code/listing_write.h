/*
 * Showing a listing: as text for people, as rows for programs, and in the explorer. What stands
 * beside an instruction's text is one table of columns, which all three use.
 */
#ifndef SRC_CODE_LISTING_WRITE_H
#define SRC_CODE_LISTING_WRITE_H

#include "src/base/output.h"
#include "src/code/listing.h"
#include "src/table/table.h"

/* ---- Columns ---- */

/* What the columns are worked out from. */
struct listing_view {
    struct arena *arena;
    const struct listing *listing;
    bool shows_schedule;
    struct span id; /* of the kernel, for rows that name it */
};

enum margin_tone { TONE_DIM = 0, TONE_LOOP, TONE_NUMBER, TONE_PEAK, TONE_SCHEDULE, TONE_COUNT };

struct margin_cell {
    const char *text;
    enum margin_tone tone;
    bool has_bar; /* after the text, for `amount` out of `most` */
    uint64_t amount, most;
};

struct margin_column {
    const char *heading;
    size_t width; /* 0 leaves the column out */
    const struct listing_column *column;
};

/* With `key`, `value` and `type` it is in the rows; with `fit` and `cell`, in the margin. */
struct listing_column {
    const char *key;
    struct value (*value)(const struct listing_view *view, size_t line);
    struct margin_column (*fit)(const struct listing_view *view, struct extent lines);
    struct margin_cell (*cell)(const struct listing_view *view, size_t line);
    enum column_type type;
    bool is_of_kernel;  /* it is in the rows only among other kernels */
    bool is_list;       /* of words, which JSON gives as an array */
    bool passes_labels; /* it is also drawn on the line of a label */
};

struct margin {
    struct margin_column *items;
    size_t count, capacity;
};

/* The columns that have something to show, each wide enough for these lines. */
struct margin listing_margin(const struct listing_view *view, struct extent lines);
/* Printable: "  // spill; param 2 (float*)", or empty. */
const char *listing_comment(struct arena *arena, const struct listing *listing, size_t line);
/* Adds "R4", or "R4-R7". */
void add_register_run(struct text *text, const struct isa *isa, struct register_run run);
/* The samples in all, or why there are none. NULL if no report has the kernel. Not printable. */
const char *measures_note(struct arena *arena, const struct listing *listing);
/* "412 instructions: 61 memory, 0 tensor, 2 barrier, 349 other; 12 spills". */
const char *instruction_mix(struct arena *arena, const struct listing *listing);

/* ---- Text and rows ---- */

void listing_write(struct output *out, const struct listing *listing);
/* The same in memory, and with the kernel's id, as it stands among others. */
void listing_add_text(struct text *text, const struct listing *listing);
/* One instruction, with its source and a few neighbours. */
void listing_write_around(struct output *out, const struct listing *listing, size_t line);
/*
 * A row for each instruction among so many lines, which may name the kernel. Free it before the
 * listing. With no listing it is empty, and can take copies of rows.
 */
struct table *listing_table(const struct task *task, const struct listing *listing,
                            struct extent lines, bool names_kernel);
/* The copies outlast the listing. */
void copy_listing_rows(struct table *into, const struct table *from);

/* For code that is text already. Returns NULL, or why the bytes cannot be had. */
const char *add_code_text(struct task *task, struct text *text, struct place place);

#endif
