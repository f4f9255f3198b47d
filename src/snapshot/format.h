/*
 * A snapshot is a document's tree and its derived facts, without its bytes: a small baseline for
 * `diff`. This is what its writer and its reader share. assets/docs/snapshots.md has the layout.
 *
 * To add a derived fact, give its derivation a `record_name` and list it in `snapshot_facts`. To
 * add a figure, attribute, flag, role, class, use, mark or overhead, append it to its list. A
 * reader skips sections and items that it does not know. What a file lacks is unknown, except that
 * a flag is clear and a role is empty; `unpack` may convert a shorter list of counts or sizes.
 * Hashes are compared across files, so a hash that is computed differently needs a new section
 * name. Any other change needs a new version. The samples in tests/fixtures/snapshots must always
 * open.
 *
 * Version 1 has no attributes, `reach`, `findings`, digest of a whole object, or facts of unopened
 * objects. Its `counts` end before the widths, and its `zstd` has only two sizes. snapshot_read.c
 * converts its dynamic AMD stacks, its damaged gaps and the snapshots that lay among its inputs.
 */
#ifndef SRC_SNAPSHOT_FORMAT_H
#define SRC_SNAPSHOT_FORMAT_H

#include "src/engine/node.h"

/* Like goes with like, which compresses best. A section for each derivation follows these. */
enum section { STRINGS, NODES, NAMES, PLACES, FIGURES, FIRST_FACTS };
extern const char *const section_names[FIRST_FACTS];

/*
 * What a snapshot keeps is in lists, such as these. A list grows only at its end, and the file says
 * how long it was, so a reader knows what an older file lacks. Version 1 does not say: its lengths
 * are in the reader.
 */
enum { STORED_NODE_FLAGS = 8, STORED_SLOT_FLAGS = 3, FIGURES_OF_VERSION_1 = 26 };
extern const uint16_t stored_node_flags[STORED_NODE_FLAGS], stored_slot_flags[STORED_SLOT_FLAGS];
extern const enum figure stored_figures[];  /* all FIGURE_COUNT of them */
extern const enum slot_role stored_roles[]; /* all SLOT_ROLE_COUNT of them */

/* Numbers about an opened node, each of which may be UNKNOWN. Version 1 has none. */
enum stored_attribute {
    STORED_FIRST_VERSION, /* of the first snapshot, where one is made from another */
    STORED_FIGURE_COUNT,
    STORED_TENSOR_COLUMNS,
    STORED_IMPORTS, /* these two are numbers in the table of strings */
    STORED_EXPORTS,
    STORED_ATTRIBUTES
};

/* The state that a node was in. */
enum {
    STORED_IS_FILE = 1,
    STORED_IS_OPENED = 2,
    STORED_IS_UNLINKED = 4,
    STORED_IS_OPAQUE_LEAF = 8, /* an object that was not opened, and has facts all the same */
};

/* What kind of code a kernel is. Version 1 has only the first. */
enum { STORED_IS_FUNCTION = 1, STORED_IS_STATIC = 2 };

/* A member of a struct. A text is stored as its number in the table of strings. */
struct stored_field {
    enum { STORED_END, STORED_SPAN, STORED_TEXT, STORED_TEXT_OR_NULL, STORED_U32, STORED_U64 } type;
    size_t offset;
};

/* Of struct identity and struct triton_metadata, in the order of the file. */
extern const struct stored_field stored_identity[], stored_triton[];

#endif
