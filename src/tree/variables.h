/* The nodes of an object's variables, and their values as people read them. */
#ifndef SRC_TREE_VARIABLES_H
#define SRC_TREE_VARIABLES_H

#include "src/base/numbers.h"
#include "src/engine/derive.h"

/* Opens an object's group of variables, so that a load does that while it has the bytes. */
extern const struct derivation variable_nodes;

/* The code object that a node is, or lies in; or NULL. */
struct node *object_around(struct node *node);
/* See VARIABLE_ADDRESS_TABLE. It takes any node, or NULL. */
bool is_address_table(const struct node *node);

/* Without its NUL. The data is NULL if the variable is no string. */
struct span variable_text(const struct variable_info *variable);
/* How many bytes of its initial value the tree can give, with the zeros at its end. */
uint64_t variable_known_size(const struct variable_info *variable);
/* Why it has no initial value, in a few words; or NULL if it has one. */
const char *why_no_value(const struct variable_info *variable);
/* Whether it has a value, other than a long run of zeros. */
bool variable_has_numbers(const struct variable_info *variable);

/* The type that the user has picked; or if that is NULL, a guess. */
const struct number_type *variable_type(const struct variable_info *variable,
                                        const struct number_type *picked);
/* Adds its numbers with blanks between, until the text has that size. False if more follow. */
bool text_variable_numbers(struct text *text, const struct variable_info *variable,
                           const struct number_type *type, size_t most);
/* A string in quotes, its first numbers, or why there are none. It is printable, and fits. */
struct span variable_preview(struct arena *arena, const struct variable_info *variable,
                             const struct number_type *picked, size_t width);

#endif
