/* Tables that have a row for each program: `support`, and `summary` and `size` with --by file. */
#ifndef SRC_VIEWS_FILES_H
#define SRC_VIEWS_FILES_H

#include "src/views/view.h"

/* Such a row's own cells go on from these. */
enum { PROGRAM_FILE, PROGRAM_MEMBER, PROGRAM_LABEL, PROGRAM_CELLS };

/* Adds `file` and `member`. */
void add_program_columns(struct table *table);
/* Fills in the first cells, and adds the row for the program that the object belongs to. */
void add_program_row(struct table *table, struct node *object, struct value *cells, size_t count);
/* Shows people one short column for both. The rows must be there. */
void show_program(struct table *table);

/* For a filled table of kernels: shows their programs, if two of those have a kernel of one name.
 */
void show_programs_of_namesakes(const struct task *task, struct table *table);

/* The driver of a CUDA release, which may be 0 for any. */
struct value driver_value(uint32_t release);
/* "CUDA 12.6, CUDA 12.9". */
struct value compilers_value(struct arena *arena, const struct nodes *objects);

void fill_file_summaries(struct task *task, const struct query *query, struct table *table);
void fill_file_sizes(struct task *task, const struct query *query, struct table *table);

#endif
