/* The differences between two kernels' instructions, as text. */
#ifndef SRC_APP_COMPARISON_OUTPUT_H
#define SRC_APP_COMPARISON_OUTPUT_H

#include "src/analysis/comparison.h"
#include "src/base/output.h"

void comparison_write(struct output *out, struct node *const pair[SIDES],
                      const struct comparison *comparison);

#endif
