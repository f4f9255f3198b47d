/* A table for a pull request, in the Markdown of GitHub. */
#ifndef SRC_TABLE_MARKDOWN_H
#define SRC_TABLE_MARKDOWN_H

#include "src/base/output.h"
#include "src/table/table.h"

void table_write_markdown(struct output *out, const struct table *table, size_t width);

#endif
