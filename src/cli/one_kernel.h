/* For the commands that are about one kernel: finding it by --kernel, --target and --gpu. */
#ifndef SRC_CLI_ONE_KERNEL_H
#define SRC_CLI_ONE_KERNEL_H

#include "src/cli/options.h"

/* Makes the kernel the input's root. On false the reason is said, with the kernels to choose from.
 */
bool choose_one_kernel(struct input *input, const struct options *options);
void print_no_such_kernel(const struct task *task, struct node *root, const char *typed);

#endif
