/*
 * How many bytes of a file a node takes, and sums of that: by image, program, family or kernel.
 * Within compressed bytes a node's share is an estimate, in proportion to its decoded size.
 */
#ifndef SRC_SIZE_ROLLUP_H
#define SRC_SIZE_ROLLUP_H

#include "src/table/value.h"
#include "src/tree/kernel_id.h"
#include "src/tree/select.h"

struct bytes {
    uint64_t stored;    /* in the file as it is */
    uint64_t installed; /* once the package around it is unpacked */
    uint64_t decoded;   /* a claim that has proved false, or was refused, counts as 0 */
    bool estimated;     /* `stored` is */
};

/* value x part / whole, rounded down. It never falls as `part` grows, and is exact at the end. */
uint64_t pro_rata(uint64_t value, uint64_t part, uint64_t whole);

/* Without the objects within it, which count by themselves. */
struct bytes bytes_of(struct node *node);
/* Of its stored bytes, as measured. UNKNOWN unless they lie in a compressed member of a package.
 * Blocks. */
uint64_t cost_in_package(struct task *task, struct node *node);
void add_bytes(struct bytes *sum, struct bytes more);
struct bytes sum_bytes(const struct nodes *nodes);
/* As a cell. Stored bytes that count as 0 decoded ones were never decoded. */
struct value decoded_value(struct bytes bytes);

/* A roll-up has a row for each id: the nodes that have it, and their bytes. */
struct rollup {
    struct rollup_row {
        struct nodes nodes;
        struct bytes bytes;
    } * items;
    size_t count;
    struct bytes total;
};

struct rollup roll_up(const struct task *task, struct arena *arena, const struct nodes *nodes,
                      enum id_part parts);

/* All stored bytes of a subtree. Those that several objects claim count once, so it adds up. */
struct size_breakdown {
    struct rollup images;
    struct bytes host, padding;
    struct bytes records; /* all of a report of Nsight Compute but its cubins */
};

struct size_breakdown size_breakdown_of(const struct task *task, struct arena *arena,
                                        struct node *root);

/*
 * The same bytes by file. An archive has only those that are in none of its members. The shares of
 * a compressed tar are measured (stream_costs.h), so this blocks.
 */
struct file_shares {
    struct file_share {
        struct node *node;
        uint64_t stored, in_objects;
        uint64_t objects_by_size; /* what bytes_of gives for `in_objects` */
    } * items;
    size_t count, capacity;
};

struct file_shares file_shares_of(struct task *task, struct arena *arena, struct node *root);

/*
 * The kernels in some objects, or UNKNOWN if none of them can list its own. A program built with
 * -rdc keeps each kernel twice, linked and not, and that counts as one.
 */
uint64_t count_kernels(const struct task *task, const struct nodes *objects,
                       struct name_filter name_filter);

#endif
