/* What it would cost to drop an image. */
#ifndef SRC_ANALYSIS_LOSSES_H
#define SRC_ANALYSIS_LOSSES_H

#include "src/analysis/service.h"

/* For each of the objects, in words: which GPUs lose kernels, or fall back to other code, if all
 * objects with its image go. */
const char *const *losses_without(const struct task *task, struct arena *arena,
                                  const struct survey *survey, const struct nodes *samples);

#endif
