/* The commands that are about one node. */
#ifndef SRC_CLI_NODE_COMMANDS_H
#define SRC_CLI_NODE_COMMANDS_H

#include "src/cli/options.h"

enum exit_status run_export(const struct options *options);
enum exit_status run_extract(const struct options *options);
enum exit_status run_disasm(const struct options *options);
enum exit_status run_snapshot(const struct options *options);

#endif
