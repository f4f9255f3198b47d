/*
 * The listings of many kernels, as `disasm --all` writes them. They are made on several threads
 * and written as they come, so a whole library takes no more memory than its largest objects.
 */
#ifndef SRC_CODE_LISTING_ALL_H
#define SRC_CODE_LISTING_ALL_H

#include "src/code/listing.h"
#include "src/table/write.h"

struct listings_request {
    struct nodes code; /* in the tree's order. Code that is text has no rows */
    const struct table_format *format;
    struct disassembler_choice choice;
    unsigned threads;
};

struct listings_outcome {
    size_t failures; /* kernels whose listing has an error */
    struct node *first_failure;
    const char *first_error;
    bool has_written;
};

struct listings_outcome write_all_listings(struct output *out, struct arena *arena,
                                           const struct listings_request *request);

#endif
