/* A kernel's figures and arguments, from its entries in a zebin's `.ze_info`. */
#ifndef PARSERS_INTEL_ZE_INFO_H
#define PARSERS_INTEL_ZE_INFO_H

#include "parsers/yaml/yaml.h"

/* `names` is its item of `kernels_misc_info`, and may be NULL. */
void ze_info_read_kernel(struct parse *parse, const struct yaml *entry, const struct yaml *names,
                         struct kernel *kernel);

#endif
