#include "src/size/savings.h"

#include <stdlib.h>

#include "parsers/nvidia/fatbin.h"
#include "src/code/digests.h"
#include "src/code/fingerprints.h"
#include "src/engine/load.h"
#include "src/size/overheads.h"
#include "src/size/zstd_sample.h"
#include "src/support/drop_impact.h"
#include "src/tree/images.h"

/* ---- Duplicates ---- */

/* Two copies are identical if their bytes are, and all that they reach. */
static uint64_t digest_of(const struct node *copy)
{
    const struct fingerprints *prints = node_derived(copy->parent, &reach_fingerprints);
    return exact_digest(copy) ^ (prints ? prints->of[copy->ordinal].reach << 16 : 0);
}

/* Copies that have the same bytes; if what one of them reaches is not known, they are in doubt. */
static struct nodes find_twins(struct arena *arena, const struct nodes *copies)
{
    uint64_t *digests = allocate(copies->count, sizeof *digests);
    size_t count = 0;
    for (size_t i = 0; i < copies->count; i++)
        if (has_digest(copies->items[i], &exact_digests))
            digests[count++] = exact_digest(copies->items[i]);
    sort_array(digests, count, sizeof *digests, compare_numbers);
    struct nodes twins = {0};
    for (size_t i = 0; i < copies->count; i++) {
        struct node *copy = copies->items[i];
        if (!has_digest(copy, &exact_digests) || !object_has_references(copy->parent))
            continue;
        const uint64_t digest = exact_digest(copy);
        const size_t first = lower_bound(&digest, digests, count, sizeof digest, compare_numbers);
        if (first + 1 < count && digests[first + 1] == digest)
            PUSH_IN(arena, &twins, copy);
    }
    free(digests);
    return twins;
}

/* It takes long, so it is worked out only for objects that have a twin. */
static void derive_reach_of_twins(const struct task *task, const struct duplicates *duplicates)
{
    struct arena scratch = {0};
    struct nodes objects = {0};
    bool is_partial = false; /* the input is still being read */
    for (size_t i = 0; i < duplicates->count && !task_is_cancelled(task); i++) {
        const struct nodes *copies = &duplicates->items[i].copies,
                           twins = find_twins(&scratch, copies);
        for (size_t k = 0; k < copies->count; k++)
            is_partial |= node_awaits(copies->items[k]->parent, &exact_digests);
        for (size_t k = 0; k < twins.count; k++)
            PUSH(&objects, twins.items[k]->parent);
        arena_reset(&scratch);
    }
    if (!is_partial)
        derive_for_objects(task, &objects, (struct needs){.of = {&reach_fingerprints}});
    free(objects.items);
    arena_free(&scratch);
}

static int by_digest(const void *left, const void *right, void *copies)
{
    struct node *const *items = copies;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const int order = compare_u64(digest_of(items[a]), digest_of(items[b]));
    return order ? order : compare_u64(a, b);
}

static void find_identical(struct arena *arena, struct duplicate *duplicate)
{
    struct node **copies = duplicate->copies.items;
    uint32_t *sorted = allocate(duplicate->copies.count, sizeof *sorted);
    size_t count = 0;
    for (uint32_t i = 0; i < duplicate->copies.count; i++)
        if (has_digest(copies[i], &exact_digests))
            sorted[count++] = i;
    struct arena scratch = {0};
    const struct nodes twins = find_twins(&scratch, &duplicate->copies);
    for (size_t i = 0; i < twins.count; i++)
        if (!has_digest(twins.items[i], &reach_fingerprints))
            count = 0;
    arena_free(&scratch);
    qsort_r(sorted, count, sizeof *sorted, by_digest, copies);
    for (size_t first = 0, i = 1; i < count; i++) {
        if (digest_of(copies[sorted[i]]) == digest_of(copies[sorted[first]])) {
            PUSH_IN(arena, &duplicate->redundant, copies[sorted[i]]);
            duplicate->identical = max_u64(duplicate->identical, i - first + 1);
        } else {
            first = i;
        }
    }
    if (count < duplicate->copies.count)
        duplicate->identical = UNKNOWN;
    free(sorted);
}

struct duplicates find_duplicates(const struct task *task, struct arena *arena,
                                  const struct selection *selection)
{
    struct arena scratch = {0};
    const struct nodes code = select_code(task, selection);
    const struct groups groups =
        group_nodes(task, &scratch, &code, SAME_KERNEL | ID_IMAGE | ID_TUNING);
    struct duplicates duplicates = {0};
    for (size_t i = 0; i < groups.count && !task_is_cancelled(task); i++) {
        if (groups.items[i].count == 1)
            continue;
        struct duplicate duplicate = {.copies = group_members(arena, &code, groups.items[i])};
        uint64_t largest = 0;
        for (size_t k = 0; k < duplicate.copies.count; k++)
            largest = max_u64(largest, duplicate.copies.items[k]->at.size);
        duplicate.bytes = sum_bytes(&duplicate.copies);
        duplicate.wasted = duplicate.bytes.decoded - largest;
        PUSH_IN(arena, &duplicates, duplicate);
    }
    derive_reach_of_twins(task, &duplicates);
    for (size_t i = 0; i < duplicates.count && !task_is_cancelled(task); i++)
        find_identical(arena, &duplicates.items[i]);
    free(code.items);
    arena_free(&scratch);
    return duplicates;
}

/* ---- Savings ---- */

/* Parts of a size: one that is not worth saving, and one by which an estimate can be off. */
enum { NEGLIGIBLE_DIVISOR = 50, ERROR_DIVISOR = 10 };

struct search {
    const struct task *task;
    struct arena *arena;
    const struct selection *selection;
    struct nodes objects;
    struct savings found;
};

static void add_saving(struct search *search, struct saving saving)
{
    if (saving.bytes.stored || saving.bytes.installed)
        PUSH_IN(search->arena, &search->found, saving);
}

static void add_compression(struct search *search, enum kind container)
{
    struct arena *arena = search->arena;
    struct nodes objects = {0};
    struct bytes bytes = {0};
    for (size_t i = 0; i < search->objects.count; i++) {
        struct node *object = search->objects.items[i];
        if (!could_be_compressed(object) || node_kind(object->parent) != container ||
            !zstd_sample_of(object))
            continue;
        PUSH_IN(arena, &objects, object);
        struct bytes own = bytes_of(object);
        if (zstd_sample_of(object)->in_package != UNKNOWN)
            own.stored = zstd_sample_of(object)->in_package;
        add_bytes(&bytes, own);
    }
    const uint64_t after = zstd_estimate(&objects);
    if (after >= bytes.installed - bytes.installed / NEGLIGIBLE_DIVISOR)
        return;
    const struct kind_info *info = kind_info(container);
    struct saving saving = {.name = arena_print(arena, "compress %ss with zstd", info->label),
                            .cost = info->zstd_cost,
                            .bytes = {.stored = bytes.stored - min_u64(after, bytes.stored),
                                      .installed = bytes.installed - after,
                                      .estimated = true}};
    /* A package's codec finds what objects have in common, unless each is compressed before. */
    if (after - after / ERROR_DIVISOR > bytes.stored)
        saving.cost = arena_print(arena, "the download grows by about %s; %s",
                                  format_size(arena, after - bytes.stored), saving.cost);
    add_saving(search, saving);
}

static const char *cost_of_image(struct arena *arena, const struct cut *cut)
{
    const struct node *sample = cut->objects.items[0];
    const struct image image = image_of(sample);
    if (why_unjudged(sample))
        return "its GPUs lose all kernels";
    if (image_vendor(&image) == VENDOR_NONE && image.kind == KIND_SPIRV)
        return "Vulkan or OpenCL loses all kernels";
    for (size_t i = 0; i < cut->objects.count && !kind_info(image.kind)->is_opaque; i++)
        if (node_is_damaged(cut->objects.items[i]) || node_is_unread(cut->objects.items[i]))
            return arena_print(arena, "%s%sunknown for the code that is damaged or unread",
                               cut->cost ? cut->cost : "", cut->cost ? "; " : "");
    if (cut->cost)
        return cut->cost;
    return kind_info(image.kind)->is_opaque ? "nothing can be linked against it"
                                            : "no known GPU loads a kernel from it";
}

static void add_images(struct search *search)
{
    struct arena *arena = search->arena;
    const struct rollup images = roll_up(search->task, arena, &search->objects, ID_IMAGE);
    struct cut *cuts = arena_allocate(arena, images.count, sizeof *cuts);
    for (size_t i = 0; i < images.count; i++)
        cuts[i].objects = images.items[i].nodes;
    price_cuts(search->task, arena, search->selection->root, cuts, images.count);
    for (size_t i = 0; i < images.count; i++) {
        struct node *object = cuts[i].objects.items[0];
        const char *name = arena_print(arena, "drop %s", image_name(arena, object));
        add_saving(search, (struct saving){name, cost_of_image(arena, &cuts[i]), object,
                                           images.items[i].bytes});
    }
}

static void add_duplicates(struct search *search)
{
    struct arena scratch = {0};
    const struct duplicates duplicates = find_duplicates(search->task, &scratch, search->selection);
    struct saving saving = {.name = "keep one of identical kernels"};
    size_t copies = 0;
    for (size_t i = 0; i < duplicates.count; i++) {
        add_bytes(&saving.bytes, sum_bytes(&duplicates.items[i].redundant));
        copies += duplicates.items[i].redundant.count;
    }
    saving.cost = arena_print(
        search->arena,
        "%s must go, by instantiating each kernel in one source file: see --by duplicate",
        format_count(&scratch, copies, "extra instance"));
    add_saving(search, saving);
    arena_free(&scratch);
}

static void add_gpu_debug(struct search *search)
{
    struct saving saving = {
        .name = "drop the GPU debug sections",
        .cost = "no source lines in profilers and debuggers; build without -lineinfo, -G and -g"};
    for (size_t i = 0; i < search->objects.count; i++) {
        const struct bytes debug = overhead_bytes(search->objects.items[i], OVERHEAD_DEBUG);
        if (debug.decoded)
            add_bytes(&saving.bytes, debug);
    }
    add_saving(search, saving);
}

struct host_savings {
    struct saving relocatable, debug, symbols;
    struct nodes relocatable_objects;
};

static bool is_linked(const struct node *elf)
{
    for (size_t i = 0; i < node_child_count(elf); i++)
        if (span_is(node_name(node_child(elf, i)), ".dynamic"))
            return true;
    return false;
}

static void add_relocatable(struct host_savings *savings, struct node *section)
{
    add_bytes(&savings->relocatable.bytes, bytes_of(section));
    const struct nodes objects = select_objects(&(struct selection){.root = section});
    for (size_t i = 0; i < objects.count; i++)
        PUSH(&savings->relocatable_objects, objects.items[i]);
    free(objects.items);
}

static void add_sections(struct host_savings *savings, const struct node *elf)
{
    const bool is_finished = is_linked(elf);
    for (size_t i = 0; i < node_child_count(elf); i++) {
        struct node *section = node_child(elf, i);
        const struct span name = node_name(section);
        if (overhead_of_section(name) == OVERHEAD_DEBUG)
            add_bytes(&savings->debug.bytes, bytes_of(section));
        else if (is_finished && span_is(name, RELOCATABLE_FATBIN_SECTION))
            add_relocatable(savings, section);
        else if (is_finished && (span_is(name, ".symtab") || span_is(name, ".strtab")))
            add_bytes(&savings->symbols.bytes, bytes_of(section));
    }
}

static void add_hosts(struct host_savings *savings, const struct node *node)
{
    if (kind_is_gpu(node_kind(node)) || (node->flags & CHILD_AUXILIARY))
        return;
    if (kind_info(node_kind(node))->has_sections)
        add_sections(savings, node);
    for (size_t i = 0; i < node_child_count(node); i++)
        add_hosts(savings, node_child(node, i));
}

static void add_host_sections(struct search *search)
{
    struct host_savings host = {
        .relocatable = {.name = "drop " RELOCATABLE_FATBIN_SECTION,
                        .cost = "nothing can be device-linked against it"},
        .debug = {.name = "strip the host debug sections", .cost = "no source lines in debuggers"},
        .symbols = {.name = "strip the host symbols",
                    .cost = "no names of internal functions in backtraces"}};
    add_hosts(&host, search->selection->root);

    /* The device link keeps no PTX, so the driver finds it only in the relocatable section. */
    struct cut cut = {.objects = host.relocatable_objects};
    if (cut.objects.count)
        price_cuts(search->task, search->arena, search->selection->root, &cut, 1);
    if (cut.cost)
        host.relocatable.cost =
            arena_print(search->arena, "%s; %s", cut.cost, host.relocatable.cost);
    free(cut.objects.items);

    add_saving(search, host.relocatable);
    add_saving(search, host.debug);
    add_saving(search, host.symbols);
}

struct savings find_savings(const struct task *task, struct arena *arena,
                            const struct selection *selection)
{
    struct search search = {
        .task = task, .arena = arena, .selection = selection, .objects = select_objects(selection)};
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        if (kind_info(kind)->zstd_cost)
            add_compression(&search, kind);
    add_images(&search);
    add_duplicates(&search);
    add_gpu_debug(&search);
    if (selection_is_whole(selection))
        add_host_sections(&search);
    free(search.objects.items);
    return search.found;
}
