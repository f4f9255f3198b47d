/* The keys of a variable, which serve the table of `data` and the export alike. */
#ifndef SRC_KEYS_VARIABLE_KEYS_H
#define SRC_KEYS_VARIABLE_KEYS_H

#include "src/table/column.h"

/* For rows whose subject is a variable. Those whose `context` is kernel_users (src/code/users.h)
 * need that. The list ends with one that has no key. */
extern const struct column variable_columns[];
/* To be shown in place of `value`. */
extern const struct column value_for_people;

/* A column's `compute`, for a key of kernels that a variable's object has too. */
struct value key_of_object(struct arena *arena, void *variable, const struct column *column);
/* One for each type of number, such as `f32`, with the whole value in that type. */
struct column_list number_columns(struct arena *arena);

#endif
