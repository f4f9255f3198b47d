/* e and w: writing JSON, a table or bytes to a file, in the background. */
#ifndef UI_WORK_SAVE_H
#define UI_WORK_SAVE_H

#include "ui/explorer.h"

void save_prompt(struct explorer *explorer, bool bytes);
/* The file that is being written, or NULL. */
const char *save_path(const struct explorer *explorer);
/* How far the writing has got, or NULL. */
const char *save_status(struct explorer *explorer);

#endif
