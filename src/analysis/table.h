/* The answer to a question about a whole input: typed columns, and rows that know their node. */
#ifndef SRC_ANALYSIS_TABLE_H
#define SRC_ANALYSIS_TABLE_H

#include "src/analysis/keys.h"

struct row {
    struct node *node; /* where to look for it; without one, the first cell names the row */
    const struct value *cells;
};

struct table {
    struct arena arena;
    unsigned jobs;
    struct column_list columns; /* all that there are */
    struct column_list shown;   /* for people, unless they choose */
    struct column_list chosen;
    VECTOR(struct row) rows;
    VECTOR(const char *) notes; /* counts and caveats that go with the rows; not yet printable */
    uint64_t bar_total, bar_largest;
    bool says_no; /* a check has failed, or builds differ */
};

/* A mistake in something that the user typed. */
struct mistake {
    const char *message; /* NULL if there is none */
    size_t position;     /* in bytes */
    bool wants_key;      /* the valid keys would help */
};

struct table *table_create(unsigned jobs);
void table_free(struct table *table);

/* The columns must outlive the table. */
void table_add_columns(struct table *table, const struct column *columns, size_t count);
/* `keys` is a list of ours, with commas. */
void table_show(struct table *table, const char *keys);
/* Copies the cells. */
void table_add_row(struct table *table, struct node *node, const struct value *cells, size_t count);
void table_note(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);

const struct column *column_named(const struct column_list *columns, struct span key);
/* "name, target, ...", leaving out the lists unless asked. */
const char *column_names(struct arena *arena, const struct column_list *columns, bool with_lists);
struct value row_value(struct arena *arena, const struct row *row, const struct column *column);
/* For a sentence: a number in plain digits, or a text as it is. */
void value_add_to(struct text *text, struct value value);

/* These take what the user typed, and change nothing if there is a mistake in it. */
struct mistake table_choose(struct table *table, const char *keys);
/* "-spills,name". Ties keep their order, and unknown values come last either way. */
struct mistake table_sort(struct table *table, const char *keys);

#endif
