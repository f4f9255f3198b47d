/* Where a kernel's findings stand in its listing and in its source, for the panes that mark them.
 */
#ifndef UI_JOBS_FINDING_MARKS_H
#define UI_JOBS_FINDING_MARKS_H

#include "src/code/listing.h"
#include "src/lint/finding.h"

/* One instruction of one finding. */
struct finding_mark {
    const struct finding *finding;
    size_t line;                    /* of the listing */
    const struct source_name *file; /* these two only among the marks by source */
    uint32_t source_line;
};

/* At one place, the worst comes first. */
struct finding_marks {
    struct finding_mark *items;
    size_t count, capacity;
};

struct marked_findings {
    struct findings findings;
    struct finding_marks by_line, by_source;
    size_t visited; /* how often the user has gone to the next one */
};

/* From the table of findings if that has them, and else worked out. Blocks. */
struct findings find_findings(struct task *task, struct arena *arena, struct node *kernel);
/* "none", with what keeps that from being sure; or "unknown", and why. */
const char *why_no_findings(struct arena *arena, const struct findings *findings,
                            const struct decoded_kernel *decoded);
struct marked_findings mark_findings(struct task *task, struct arena *arena,
                                     const struct listing *listing);

struct finding_marks marks_on_line(const struct marked_findings *marked, size_t line);
/* An inlined instruction marks each line of its chain of calls. */
struct finding_marks marks_on_source_line(const struct marked_findings *marked,
                                          const struct source_name *file, uint32_t line);

#endif
