/* The lines of the detail pane. They show what is known at once, and more when the facts arrive. */
#ifndef UI_PANES_DETAIL_H
#define UI_PANES_DETAIL_H

#include "src/analysis/table.h"
#include "src/engine/describe.h"
#include "ui/keys.h"
#include "ui/work/errand.h"

enum { MOST_PIECES = 6, LABEL_WIDTH = 11 };

struct detail_line {
    struct piece {
        const char *text; /* printable */
        enum role role;
    } pieces[MOST_PIECES];
    size_t count;
    struct place place;       /* its bytes, if the size is not 0 */
    struct place declaration; /* the same, in the PTX beside a cubin */
    struct node *node;        /* where it leads instead */
};

/* What has to be read from the bytes, or takes a walk over a subtree. */
struct facts {
    struct errand errand;
    struct node *node;
    uint64_t generation;
    bool is_final; /* nothing below the node was still unread */
    struct fields fields;
    struct table *summary;
    struct nodes damaged;
    struct node *ptx; /* the same kernel, to borrow names from */
    struct fields ptx_fields;
};

/* What occupancy is worked out for. */
struct launch {
    uint32_t threads; /* 0: what suits the kernel */
    uint32_t dynamic_shared;
};

struct detail {
    struct arena arena;
    VECTOR(struct detail_line) lines;
    size_t cursor;
    /* What the lines were made from. */
    struct node *node;
    const struct facts *facts; /* may be NULL */
    size_t width;
    uint64_t generation;
    struct launch launch;
    bool shows_hidden;
    size_t hidden_line; /* the one that folds the hidden parameters, or NOT_FOUND */
    uint32_t threads;   /* that the occupancy is shown for; 0 if there is none */
};

void detail_free(struct detail *detail);

/* ---- detail_lines.c ---- */

/* Starts a line. A label, which may be empty, is padded to its column. */
struct detail_line *add_line(struct detail *detail, const char *label);
void add_piece(struct detail *detail, enum role role, const char *format, ...) PRINTF_LIKE(3, 4);
void add_heading(struct detail *detail, const char *text);
/* Any text, on as many lines as it takes. */
void add_wrapped(struct detail *detail, const char *label, enum role role, struct span text);
void add_findings(struct detail *detail, const struct node *node);
void add_whereabouts(struct detail *detail, struct node *node);
/* Those of the groups that are not named in `except`, which ends with NULL. */
void add_fields(struct detail *detail, const char *const *except);
/* A field's value as people read it. */
const char *field_value_text(struct arena *arena, const struct field *field);

/* ---- detail_node.c, detail_kernel.c, detail_occupancy.c ---- */

void describe_branch(struct detail *detail);
void describe_kernel(struct detail *detail);
void describe_occupancy(struct detail *detail);

#endif
