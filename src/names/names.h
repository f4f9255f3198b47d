/* C++ names: demangled, taken apart and shortened. Results live in the arena or in the input. */
#ifndef SRC_NAMES_NAMES_H
#define SRC_NAMES_NAMES_H

#include <stdatomic.h>

#include "src/base/text.h"

enum { MAX_MANGLED_SIZE = 16 << 10, MAX_DEMANGLED_SIZE = 256 << 10 };

struct spans {
    struct span *items;
    size_t count, capacity;
};

/* The name itself if it is not mangled, or is past a limit. Needs a stack of 8 MiB. */
struct span demangle(struct arena *arena, struct span name);
/* The same with a lower limit on the result, and less time to match. Sets `spent` to the bytes that
 * were made, or to `longest` if a limit was met. */
struct span demangle_within(struct arena *arena, struct span name, size_t longest, size_t *spent);
/* Whether this build reads the names that have C++20's constraints. That takes LLVM's demangler. */
bool can_demangle_constraints(void);

/* ptxas names a function that it has placed within a kernel "$kernel$callee". */
static inline bool name_is_nested(struct span name)
{
    return span_byte(name, 0) == '$';
}

/* The callee's part of such a name. */
static inline struct span name_of_callee(struct span nested)
{
    return span_from(nested, span_find_last(nested, '$') + 1);
}

/* Without return type, template arguments and parameters: "demo::gemm". */
struct span name_family(struct arena *arena, struct span demangled);
/* The types in the parameter list. False if the name has no such list. */
bool name_parameter_types(struct arena *arena, struct span demangled, struct spans *types);

/* With the parts that change from build to build made constant, so that two builds match. */
struct span name_stable(struct arena *arena, struct span demangled);
/* With `long` for each `long long`, in types and in literals. */
struct span name_without_long_long(struct arena *arena, struct span demangled);

/* Without all in which the demanglers of GNU, LLVM and NVIDIA differ. It is only for matching. */
struct span name_plain(struct arena *arena, struct span name);
/* The same for a part of a name that someone has typed. Empty if it is a mere word. */
struct span name_plain_part(struct arena *arena, struct span typed);
bool plain_name_holds(struct span name, struct span part);

/*
 * Shortens a name from the inside to at most `columns`, keeping what tells it from its neighbours.
 * All the names, and `ellipsis`, are printable UTF-8.
 */
struct span name_shorten(struct arena *arena, struct span demangled, const struct spans *neighbours,
                         size_t columns, struct span ellipsis);

/* A name in one of the rows that are seen together. */
struct name_label {
    struct span name; /* printable */
    size_t columns;   /* that it may take */
    uint64_t number;  /* of its row, which tells it apart if nothing else fits */
    struct span text; /* what the row shows. The caller may set a first choice */
};

struct name_labels {
    struct name_label *items;
    size_t count, capacity;
};

/* Gives each its text, so that different names never read the same. Equal ones may. */
void name_labels_fit(struct arena *arena, struct name_labels labels, const atomic_bool *cancel);
/*
 * For a screenful: adds its number, "gemm<…> #12", to each whose row reads like another. `rests`
 * has what else each row shows, or is NULL.
 */
void name_labels_number_twins(struct arena *arena, struct name_labels labels,
                              const struct span *rests);

/* For each member of a family, the template arguments that not all members share: "float, 128". */
struct spans name_differences(struct arena *arena, const struct spans *members,
                              const atomic_bool *cancel);

/* The few families that are most like a mistyped name, the nearest first. */
struct spans nearest_families(struct arena *arena, struct span typed, const struct spans *families,
                              const atomic_bool *cancel);

#endif
