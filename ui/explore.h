/* The explorer, as the rest of the program sees it. */
#ifndef UI_EXPLORE_H
#define UI_EXPLORE_H

#include "src/cli/options.h"

/* Whether the options, and where standard output leads, call for the explorer. */
bool wants_explorer(const struct options *options);
enum exit_status run_explorer(const struct options *options);

#endif
