/* A job that finds the next line of a listing, or of one of its sources, with some text or a spill.
 */
#ifndef UI_JOBS_LINE_SEARCH_H
#define UI_JOBS_LINE_SEARCH_H

#include "ui/jobs/listing_job.h"

struct line_search {
    struct job job;
    const struct listing *listing;    /* its input's */
    const struct source_text *source; /* of the listing, to search instead of it; or NULL */
    const char *text;                 /* NULL for a spill */
    size_t start;
    bool backwards;
    size_t found; /* an index of a line, or NOT_FOUND */
};

/*
 * Goes round to the next line that holds the text in any letter case, or matches it as a pattern.
 * The holder is the job that made the listing. The search is still to be started.
 */
struct line_search *search_lines(struct job *holder, const struct listing *listing,
                                 const char *text, size_t start, bool backwards);

#endif
