/* Reading a tar in two steps, between which an image decides what is left of each member. */
#ifndef PARSERS_ARCHIVE_TAR_H
#define PARSERS_ARCHIVE_TAR_H

#include "parsers/archive/overlay.h"

struct tar_listing {
    struct tar_entries entries;
    VECTOR(struct extent) strays; /* bytes of no member: behind a damaged header, or the end */
};

/*
 * Reports damage to the parse. A tar that lacks its end blocks looks like one that was cut between
 * two members, and counts as such unless the bytes are otherwise known to be whole.
 */
struct tar_listing tar_list(struct parse *parse, bool is_whole);

/* What unpacking makes of an entry. */
struct tar_unpacked {
    const struct tar_entry *left_as; /* as in struct overlay */
    const char *platforms;           /* that have it, if its name is to say so; else NULL */
};

/* Emits the members. `unpacked` has an item for each entry, and those not left get `why_gone`. */
void tar_emit(struct parse *parse, const struct tar_listing *listing,
              const struct tar_unpacked *unpacked, const char *why_gone);

/* Both steps, for a tar that is no layer. Returns the files that are left, in the scratch arena. */
struct overlay tar_expand(struct parse *parse);

#endif
