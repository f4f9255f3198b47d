/* Children that are files: those under a directory, and the members of a thin archive. */
#ifndef SRC_ENGINE_DIRECTORY_H
#define SRC_ENGINE_DIRECTORY_H

#include "src/engine/builder.h"

/* Files by identity, so that all links to one count as one. Zeroed, it is empty. */
struct file_set {
    void *root;
};

/* False if it was there already. */
bool file_set_add(struct file_set *set, const struct stat *status);
void file_set_free(struct file_set *set);

/* Adds every file below the builder's node, by path. False if cancelled, and then adds none. */
bool directory_list(struct builder *builder, struct task *task);
void directory_add_external(struct builder *builder, struct task *task, struct file_set *seen,
                            const struct child *member);

#endif
