/* Writing a table as aligned columns, CSV, JSON, JSON Lines or Markdown. */
#ifndef SRC_TABLE_WRITE_H
#define SRC_TABLE_WRITE_H

#include "src/base/output.h"
#include "src/table/table.h"

struct table_format {
    const char *name, *extension;
    bool is_for_people; /* so it has the notes, and only the usual columns */
    bool has_lists;     /* as arrays; other formats have those columns only if they are chosen */

    /*
     * All formats but the first write a row at a time: the head, then the rows with the separator
     * between them, a newline after the last, and the end.
     */
    void (*add_head)(struct text *text, const struct table *table); /* may be NULL */
    void (*add_row)(struct text *text, struct arena *scratch, const struct table *table,
                    const struct column_list *columns, size_t row);
    const char *separator, *end;
};

/* The first is the default. The list ends with one that has no name. */
extern const struct table_format table_formats[];

/* By its name or extension, in any letter case. NULL if there is none. */
const struct table_format *table_format_named(struct span name);

/* `width` is that of the terminal, to which names are shortened; 0 leaves them whole. */
void table_write(struct output *out, const struct table_format *format, const struct table *table,
                 size_t width);
/* Only the rows and the separators between them, for rows that come from several tables. */
void table_add_rows(struct text *text, const struct table_format *format,
                    const struct table *table);
/* The default format: notes, headings, and aligned columns. */
void table_write_aligned(struct output *out, const struct table *table, size_t width);

#endif
