#include "parsers/nvidia/figures.h"

void figure_describe(const struct parse *parse, enum figure which, uint64_t value, struct extent at)
{
    static const char *const keys[FIGURE_COUNT] = {
        [FIGURE_REGISTERS] = "registers",
        [FIGURE_SHARED] = "shared_bytes",
        [FIGURE_SHARED_RESERVED] = "shared_reserved_bytes",
        [FIGURE_STACK] = "stack_bytes",
        [FIGURE_LOCAL] = "local_bytes",
        [FIGURE_SPILLS] = "spills",
        [FIGURE_BARRIERS] = "barriers",
        [FIGURE_MAX_THREADS] = "max_threads",
        [FIGURE_MAX_REGISTERS] = "max_registers",
        [FIGURE_MIN_BLOCKS] = "min_blocks",
        [FIGURE_BLOCK_X] = "block_x",
        [FIGURE_BLOCK_Y] = "block_y",
        [FIGURE_BLOCK_Z] = "block_z",
        [FIGURE_CLUSTER_X] = "cluster_x",
        [FIGURE_CLUSTER_Y] = "cluster_y",
        [FIGURE_CLUSTER_Z] = "cluster_z",
        [FIGURE_MAX_CLUSTER] = "max_cluster",
        [FIGURE_PARAMETER_COUNT] = "parameter_count",
        [FIGURE_PARAMETER_BYTES] = "parameter_bytes",
    };
    const struct reader r = parse_reader(parse, 0, "figures");
    show_number(&r, keys[which], value, at);
}

void figure_bound_threads(const struct parse *parse, struct kernel *kernel, const uint64_t sides[3],
                          struct extent at)
{
    const uint64_t threads = multiply_capped(multiply_capped(sides[0], sides[1]), sides[2]);
    /* UNKNOWN would pass for a figure that was never declared. */
    figure_record(parse, kernel, FIGURE_MAX_THREADS, min_u64(threads, UNKNOWN - 1), at);
}
