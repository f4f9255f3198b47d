/*
 * The listings of many kernels, as `disasm --all` writes them. They are made on several threads
 * and written as they come, so a whole library takes no more memory than its largest objects.
 */
#ifndef SRC_CODE_LISTING_ALL_H
#define SRC_CODE_LISTING_ALL_H

#include "src/code/listing.h"
#include "src/table/write.h"

/* Which instructions are wanted as rows, and how. Each text is sound, or NULL. */
struct row_choice {
    const char *where, *order, *columns;
    size_t limit;
};

/* For a listing_table. Returns the rows that the filter could not decide on. */
struct undecided narrow_rows(struct table *table, const struct row_choice *choice);

/* Rows that are to be sorted, aligned or cut short are kept in memory, up to so many. */
enum { MAX_GATHERED_ROWS = 2000000 };

struct listings_request {
    struct nodes code; /* in the tree's order. Code that is text has no rows */
    const struct table_format *format;
    struct disassembler_choice choice;
    unsigned threads;
    bool wants_rows; /* rather than text */
    struct row_choice rows;
};

struct listings_outcome {
    size_t failures; /* kernels whose listing has an error */
    struct node *first_failure;
    const char *first_error;
    size_t undecided;          /* rows */
    const char *why_undecided; /* of one of them */
    bool has_listed, has_too_many_rows;
};

struct listings_outcome write_all_listings(struct output *out, struct arena *arena,
                                           const struct listings_request *request);

#endif
