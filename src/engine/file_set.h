/* Files by identity, so that all links to one count as one. */
#ifndef SRC_ENGINE_FILE_SET_H
#define SRC_ENGINE_FILE_SET_H

#include <stdbool.h>
#include <sys/stat.h>

/* Zeroed, it is empty. */
struct file_set {
    void *root;
};

/* False if it was there already. */
bool file_set_add(struct file_set *set, const struct stat *status);
bool file_set_has(const struct file_set *set, const struct stat *status);
void file_set_free(struct file_set *set);

#endif
