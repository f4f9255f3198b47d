/*
 * The notes that go with a table: on code that it has no rows for, and on kernels for which a
 * filter or a requirement cannot be decided, with advice on how to leave those out.
 */
#ifndef SRC_VIEWS_NOTES_H
#define SRC_VIEWS_NOTES_H

#include "src/engine/derive.h"
#include "src/table/table.h"
#include "src/tree/select.h"
#include "src/views/view.h"

/* The nodes that a table leaves out for one reason. */
struct omitted {
    size_t count;
    struct node *first;
};

static inline void omit(struct omitted *omitted, struct node *node)
{
    if (!omitted->count++)
        omitted->first = node;
}

/* Objects whose kernels cannot be listed. */
void note_opaque_code(struct table *table, const struct selection *selection);
/* Kernels whose instructions are needed, but cannot all be had. */
void note_undecoded(const struct task *task, struct table *table,
                    const struct selection *selection);
/* Warns if the table needs facts that a snapshot among the inputs does not keep. */
void note_unrecorded(struct table *table, struct node *root, const struct needs *needs);
/* What was not read, ahead of the other notes. Commands tell of it on standard error. */
void note_unread(struct table *table, struct node *root);

/* Its kernels, and the opaque objects that stand for more. The items are to be freed. */
struct nodes select_code_and_opaque(const struct task *task, const struct selection *selection);
/* Of those, the ones for which its `where` might be true but is not known to be. */
struct undecided undecided_kernels(const struct task *task, struct arena *arena,
                                   const struct selection *selection);

/* For a gate it is a doubt, and else a warning. The noun is "kernel" or "row". */
void note_undecided_filter(struct table *table, const struct query *query,
                           struct undecided undecided, const char *noun);
void note_undecided_requirement(struct table *table, const struct query *query,
                                const char *requirement, struct undecided undecided);

#endif
