/* Running a query: what to load for it, and then its table. Both front ends go through these. */
#ifndef SRC_VIEWS_QUERY_H
#define SRC_VIEWS_QUERY_H

#include "src/engine/load.h"
#include "src/views/view.h"

enum profile_use view_profile_use(const struct view *view);
/* Of every kernel, in the view's first grouping. The roots are still to be set. */
struct query query_of(const struct view *view);
/* In any letter case. NULL if the view has none of that name. */
const struct grouping *grouping_named(const struct view *view, const char *name);
/* Sets the grouping that people are shown first, as far as the root tells. False if it stays. */
bool query_open_for_people(struct query *query, const struct node *root);
/* Selects only the code of that node's target and kind. */
void query_select_image(struct query *query, struct node *node);
/* A `drill` for the rows of families, in a view that also goes by "kernel". */
void query_open_family(struct query *query, struct node *member);

/* Whether its `word` or `where` picks kernels by their keys, rather than rows by their columns. */
bool filter_picks_kernels(const struct query *query);
/* Has an expression about kernels judge them on the query's GPUs, while the arena lasts. */
void query_set_gpus(const struct task *task, struct arena *arena, const struct query *query,
                    struct expr *expr);
/* By its grouping, and by the keys that it names. */
struct needs query_needs(const struct query *query);
/* A load leaves out what a costly grouping needs if few kernels are selected. This makes up for it.
 */
void derive_for_selected(const struct task *task, const struct query *query,
                         const struct nodes *code);
/* What must have been done to the roots for a complete table. The options refer to the query. */
struct load_options query_load_options(const struct query *query);

/* Its selection, with the name that --kernel asks for. */
struct selection query_selection(struct arena *arena, const struct query *query);
/*
 * A mistyped --target or --kernel must not pass for a file in which nothing is amiss. This returns
 * NULL if the loaded input has what they name, and else a message that says what it lacks.
 */
const char *query_selects_nothing(const struct task *task, struct arena *arena,
                                  const struct query *query);
/* That message, for a selection that is known to have no kernel. */
const char *why_nothing_is_selected(const struct task *task, struct arena *arena,
                                    struct selection selection);

/* All that a `where` may name, in a table with those columns. */
struct column_list where_keys(struct arena *arena, const struct query *query,
                              const struct column_list *columns);

/* A mistake in one of the query's texts. It lives as long as the table. */
struct query_mistake {
    struct mistake mistake;
    const char *part; /* "where", "sort" or "columns" */
    const char *text;
    struct column_list keys; /* that could have been named */
};

/* Makes the table from what has been loaded so far. The caller frees the table, before the
 * document. */
struct table *query_run(struct task *task, const struct query *query,
                        struct query_mistake *mistake);

#endif
