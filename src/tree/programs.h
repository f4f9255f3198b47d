/*
 * What loads together. A program is a file, a member of a package, or a library of a kpack; a unit
 * is a fatbin, a bundle or a lone object, of which a GPU loads one image.
 */
#ifndef SRC_TREE_PROGRAMS_H
#define SRC_TREE_PROGRAMS_H

#include "src/engine/node.h"

/* Equal for the objects of one program, or of one unit. The first also takes a fatbin or bundle. */
const void *program_key(struct node *object);
const void *unit_key(struct node *object);

/* Whether it is an archive of programs, or a compressed one, as far as it has been opened. */
bool node_is_package(const struct node *node);
bool node_is_program(const struct node *node);
/* The node of an object's program. NULL for a library of a kpack, whose objects lie apart. */
struct node *program_of(struct node *object);
struct node *file_of(struct node *node);
/* Where a program lies in its file: "pkg.tar.zst!lib/libx.so". Empty if it is the file. */
struct span program_member(struct arena *arena, struct node *object);
/* With the file before it: "x.conda!pkg.tar.zst!lib/libx.so". */
struct span program_path(struct arena *arena, struct node *object);

/* Between the folders of such a path, or between an archive and its member. */
static inline bool is_path_separator(uint8_t c)
{
    return c == '/' || c == '!';
}

/* Its last so many parts, which must be one at least. */
struct span path_ending(struct span path, size_t parts);

/* The nodes that say that a program compiles kernels as it runs, in the order of the tree. */
struct nodes run_time_compilers(struct arena *arena, struct node *root);

/* The archive members that lead to any node: "nvidia/lib/libx.a!gemm.o". */
struct span member_path(struct arena *arena, const struct node *node);
/* "linux/arm64", if it lies in a container image of several platforms; else empty. */
struct span member_platform(const struct node *node);

/* Whether it was compiled with -rdc, and has not been through the device link. */
bool object_is_unlinked(const struct node *object);

#endif
