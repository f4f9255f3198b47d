/* What a table view asks, as a value that an errand can take along. */
#ifndef UI_WORK_QUERY_H
#define UI_WORK_QUERY_H

#include "src/analysis/views.h"
#include "ui/prompt.h"
#include "ui/work/errand.h"

enum view { VIEW_TREE, VIEW_KERNELS, VIEW_SIZE, VIEW_GPUS, VIEW_DIFF, VIEW_COUNT };

enum { MOST_LEVELS = 4, MOST_COLUMNS = 80 };

struct query {
    enum view view;
    struct node *root, *old_root;
    struct selection narrowed; /* by drilling down; its texts are the document's */
    enum size_by by;           /* BY_FAMILY also folds the kernels */
    struct gpu gpu;            /* of no vendor for the matrix */
    char order[LINE_SIZE], filter[LINE_SIZE];
};

/* Whether a filter is just a part of a name, rather than an expression. */
bool is_plain_word(const char *filter);
struct table *query_answer(const struct query *query);
const char *query_title(struct arena *arena, const struct query *query);

struct table_level {
    struct query query;
    size_t cursor;
    size_t skipped_columns;
};

struct table_view {
    struct table_level levels[MOST_LEVELS];
    size_t depth;
    uint64_t edition; /* grows with each change to the query */
    /* Of the columns on the screen. They only grow, so that scrolling does not shift them. */
    size_t widths[MOST_COLUMNS];
    /* As last drawn, for the mouse. The list ends with one whose `right` is 0. */
    struct heading {
        int right;
        size_t index; /* among the columns shown */
    } headings[MOST_COLUMNS + 1];
};

struct answer {
    struct errand errand;
    struct query query;
    uint64_t edition, generation;
    bool is_final;
    struct table *table;
    const struct node *kept; /* the node that the cursor was on, and its row now */
    size_t kept_row, former_row;
};

struct table_level *current_level(struct explorer *explorer);
struct query current_query(struct explorer *explorer);
/* Asks for a new one if need be. NULL until there is one for this view and level. */
const struct answer *current_answer(struct explorer *explorer);
/* Whether there is one, and its filter and order are the latest. */
bool answer_is_up_to_date(struct explorer *explorer);
void query_changed(struct explorer *explorer);

void table_view_forget_nodes(struct table_view *view);

#endif
