/*
 * The state of one view's tab: its filter, order and grouping, the levels that the user has drilled
 * down through, and the prompts that change them.
 */
#ifndef UI_PANES_TABLE_TAB_H
#define UI_PANES_TABLE_TAB_H

#include "ui/model/current_gpu.h"
#include "ui/widgets/table_widget.h"

enum { MAX_LEVELS = 4 };

struct table_level {
    struct table_request request; /* but for its roots */
    struct scroller scroller;
};

struct tab {
    struct table_level levels[MAX_LEVELS];
    size_t depth;
    uint64_t revision; /* grows with each change to the request */
    bool had_rows;
    struct table_widget_columns columns;
};

static inline struct table_level *tab_level(struct tab *tab)
{
    return &tab->levels[tab->depth];
}

void tab_set_filter(struct tab *tab, const char *filter, bool is_expression);
void tab_set_order(struct tab *tab, const char *keys);
/* The current GPU has changed. If the user has named it, a view that judges GPUs gives its verdict.
 */
void tab_notice_gpu(struct tab *tab, const struct gpu_choice *choice);
/* Makes a copy of the tab's request, which has its roots, follow the current GPU. */
void tab_apply_gpu(const struct tab *tab, struct table_request *request,
                   const struct gpu_choice *choice);
/* Goes to the top level, and on to the view's next grouping. */
void tab_next_grouping(struct tab *tab);

/* If its view opens on another grouping for that input, and the user has asked nothing yet. */
void tab_open_for_people(struct tab *tab, const struct node *root);
/* If its first whole table has too many rows to take in, and the user has asked nothing yet. */
void tab_roll_up_once(struct tab *tab, size_t rows);

/* These two return false if there is no such level. */
bool tab_drill(struct tab *tab, const struct row *row);
bool tab_back_out(struct tab *tab);
/* The levels below the top are narrowed by a document's texts. */
void tab_forget_nodes(struct tab *tab);

/* A diff's names the old build, by a path that is cut to fit, unless a reload has left it. */
const char *tab_title(struct arena *arena, const struct table_request *request,
                      const struct gpu_choice *choice, bool is_reload, size_t width);

/* What an open prompt is about. */
struct table_prompt {
    struct prompt *prompt;
    struct arena arena;
    struct tab *tab;
    struct column_list columns; /* copies, as the table may be replaced meanwhile */
};

/* The columns are those that may be named. */
void ask_for_order(struct table_prompt *prompting, struct tab *tab,
                   const struct column_list *columns);
void ask_for_filter(struct table_prompt *prompting, struct tab *tab,
                    const struct column_list *columns);

#endif
