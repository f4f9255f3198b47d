/*
 * The text of the details pane, as lines of coloured pieces. It shows at once what the tree knows
 * of a node, and the rest when the detail job has read the node's bytes.
 */
#ifndef UI_PANES_DETAIL_LINES_H
#define UI_PANES_DETAIL_LINES_H

#include "src/keys/launch_config.h"
#include "ui/jobs/detail_job.h"
#include "ui/term/canvas.h"

enum { MAX_PIECES = 6, LABEL_WIDTH = 11 };

struct detail_line {
    struct piece {
        const char *text; /* printable */
        enum role role;
    } pieces[MAX_PIECES];
    size_t count;
    struct place place;       /* its bytes, if the size is not 0 */
    struct place declaration; /* the same in the PTX twin */
    struct node *node;        /* where it leads instead */
    const struct view *view;  /* or the view that Enter opens */
    bool is_code;             /* its bytes are instructions, so Enter goes to the listing */
};

struct detail {
    struct arena arena;
    VECTOR(struct detail_line) lines;
    /* What the lines were made from. */
    struct node *node;
    const struct detail_job *job;        /* NULL until it is done */
    const struct overview_job *overview; /* likewise; and NULL while the node is being read */
    const char *gpu_name;                /* of the overview's GPU, as it was typed */
    bool is_preview;                     /* the node is only the start of a stream */
    size_t width;
    uint64_t generation, gpu_revision;
    /* As the user has set it. With no threads, the one that suits the kernel is taken. */
    struct launch_config launch;
    const struct number_type *numbers; /* as the user has picked; or NULL */
    bool shows_hidden;
    size_t hidden_line; /* the one that folds the hidden parameters, or NOT_FOUND */
    /* The one that the occupancy is shown for. It has no threads if there is none. */
    struct launch_config shown;
    size_t chart_line; /* the last of its chart */
};

/* Starts a line. A label, which may be empty, is padded to its column. */
struct detail_line *detail_add_line(struct detail *detail, const char *label);
void detail_add_piece(struct detail *detail, enum role role, const char *format, ...)
    PRINTF_LIKE(3, 4);
void detail_add_heading(struct detail *detail, const char *text);
/* Any text, on as many lines as it takes. */
void detail_add_wrapped(struct detail *detail, const char *label, enum role role, struct span text);
/* Its headings and its first rows. Returns the lines that those rows are on. */
struct extent detail_add_table(struct detail *detail, const struct table *table,
                               const char *indent);
/* Of a kernel, function or variable: the top line, and further down what that has left out. */
void detail_add_name(struct detail *detail);
void detail_add_full_names(struct detail *detail);
void detail_add_diagnostics(struct detail *detail, const struct node *node);
/* The symbol that holds it, and what it asks of a driver. */
void detail_add_module(struct detail *detail, const struct node *node);
void detail_add_whereabouts(struct detail *detail, struct node *node);
/* Those of the groups that are not named in `except`, which ends with NULL. */
void detail_add_fields(struct detail *detail, const char *const *except);

#endif
