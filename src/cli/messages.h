/* What the commands say on standard error. */
#ifndef SRC_CLI_MESSAGES_H
#define SRC_CLI_MESSAGES_H

#include "src/analysis/table.h"
#include "src/engine/load.h"

/* One line, led by our name and made printable. */
void say(const char *format, ...) PRINTF_LIKE(1, 2);
/* Points at the mistake in a flag's argument. False if there is none. */
bool say_mistake(const char *flag, const char *argument, struct mistake mistake,
                 const struct column_list *columns);
/* Names the first few damaged nodes. False if there are none. */
bool say_damage(struct node *root);
/* Names the first few files whose GPU code lies in other files, and those files. */
void say_moved_code(struct node *root);

/* Loads a subtree. If that takes a while and there is a terminal, it gets a progress bar. */
void load_with_progress(struct node *root, const struct load_options *options);

#endif
