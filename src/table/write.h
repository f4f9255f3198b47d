/* Writing a table as aligned columns, CSV, JSON, JSON Lines or Markdown. */
#ifndef SRC_TABLE_WRITE_H
#define SRC_TABLE_WRITE_H

#include "src/base/output.h"
#include "src/table/table.h"

struct table_format {
    const char *name, *extension;
    bool is_for_people; /* so it has the notes, and only the usual columns */
    /* `width` is that of the terminal, to which names are shortened; 0 leaves them whole. */
    void (*write)(struct output *out, const struct table *table, size_t width);

    /*
     * For rows that come from one table after another, in all formats but the first: the head, then
     * each table's rows with the separator between them, a newline after the last, and the end.
     */
    void (*add_head)(struct text *text, const struct table *table); /* may be NULL */
    void (*add_rows)(struct text *text, const struct table *table);
    const char *separator, *end;
};

/* The first is the default. The list ends with one that has no name. */
extern const struct table_format table_formats[];

/* By its name or extension, in any letter case. NULL if there is none. */
const struct table_format *table_format_named(struct span name);

/* The default format: notes, headings, and aligned columns. */
void table_write_aligned(struct output *out, const struct table *table, size_t width);

#endif
