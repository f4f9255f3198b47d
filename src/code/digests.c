#include "src/code/digests.h"

#include <stdlib.h>
#include <xxhash.h>

#include "parsers/intel/target.h"
#include "src/code/decode.h"
#include "src/engine/lease.h"
#include "src/engine/packing.h"
#include "src/tree/recorded.h"

bool is_compared_whole(const struct node *node)
{
    return kind_is_object(node_kind(node)) && node_diagnostics(node)->inspection == OPAQUE &&
           !node_child_count(node);
}

static bool is_read_object(const struct node *node)
{
    return kind_is_object(node_kind(node)) && node_was_read(node);
}

/* ---- Exact ---- */

static size_t digest_count(const struct node *object)
{
    return is_compared_whole(object) ? 1 : node_code_count(object);
}

static int by_offset(const void *a, const void *b)
{
    return compare_u64(((const struct extent *)a)->offset, ((const struct extent *)b)->offset);
}

/* The code has been hashed already, so only what lies between is read. */
static uint64_t digest_whole(struct task *task, struct node *object, const struct lease *lease,
                             const uint64_t *digests)
{
    const size_t count = node_code_count(object);
    struct extent *code = allocate(count + 1, sizeof *code);
    uint64_t hash = 0, done = 0;
    for (size_t i = 0; i < count; i++) {
        code[i] = code_extent(node_child(object, i));
        hash = mix_hash(hash, digests[i]);
    }
    sort_array(code, count, sizeof *code, by_offset);
    code[count].offset = lease->bytes.size;
    for (size_t i = 0; i <= count && !task_is_cancelled(task); i++) {
        const struct span gap = span_from(span_slice(lease->bytes, 0, code[i].offset), done);
        hash = mix_bytes(hash, gap);
        done = max_u64(done, extent_end(code[i]));
        lease_passed(lease, gap.size);
    }
    free(code);
    return short_digest(hash, DIGEST_BYTES);
}

/* One for each kernel and function, and then one for the object. */
static const void *derive_exact(struct task *task, struct node *object)
{
    struct lease lease;
    if (!lease_begin(task, node_was_read(object) ? node_contents(object) : node_stored(object),
                     &lease))
        return NULL;
    const size_t count = digest_count(object);
    /* A shader is all of its module: its constants and functions lie outside its own code. */
    const uint64_t shader = node_own_kernels(object) == 1 ? node_identity(object)->fingerprint : 0;
    uint64_t *digests = store_allocate(object->document->store, (count + 1) * sizeof *digests);
    for (size_t i = 0; i < count && !task_is_cancelled(task); i++) {
        const struct span code =
            is_compared_whole(object) ? lease.bytes : code_in(lease.bytes, node_child(object, i));
        const bool is_entry =
            !is_compared_whole(object) && node_child(object, i)->kind == KIND_KERNEL;
        digests[i] = short_digest(
            XXH3_64bits_withSeed(span_chars(code), code.size, is_entry ? shader : 0), DIGEST_BYTES);
        lease_passed(&lease, code.size);
    }
    if (!is_compared_whole(object))
        digests[count] = digest_whole(task, object, &lease, digests);
    lease_end(&lease);
    return digests;
}

static void pack_exact(struct text *out, const struct node *object, const void *facts)
{
    for (size_t i = 0, count = digest_count(object); i <= count; i++)
        pack_fixed(out, ((const uint64_t *)facts)[i], DIGEST_BYTES);
}

static const void *unpack_exact(struct node *object, struct reader *in, uint32_t version)
{
    (void)version;
    const size_t count = digest_count(object);
    uint64_t *digests = store_allocate(object->document->store, (count + 1) * sizeof *digests);
    for (size_t i = 0; i < count; i++)
        digests[i] = read_uint(in, DIGEST_BYTES);
    digests[count] = span_uint(in->bytes, in->at, DIGEST_BYTES); /* version 1 has none */
    return digests;
}

static bool is_comparable(const struct node *node)
{
    return is_read_object(node) || is_compared_whole(node);
}

const struct derivation exact_digests = {.is_about_kernels = true,
                                         .applies = is_comparable,
                                         .derive = derive_exact,
                                         .record_name = "digests",
                                         .pack = pack_exact,
                                         .unpack = unpack_exact};

/* ---- Hashes that leave something out ---- */

static void add_to_hash(void *state, struct span bytes)
{
    XXH3_64bits_update(state, span_chars(bytes), bytes.size);
}

uint64_t hash_of_tokens(const struct node *object, struct span text)
{
    XXH3_state_t *state = must_have(XXH3_createState());
    XXH3_64bits_reset(state);
    node_format(object)->normalise(text, add_to_hash, state);
    const uint64_t hash = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return hash;
}

static bool digest_text(struct task *task, struct node *object, struct code_hashes *found)
{
    struct lease lease;
    if (!lease_begin(task, node_contents(object), &lease))
        return false;
    for (size_t i = 0, count = node_code_count(object); i < count && !task_is_cancelled(task);
         i++) {
        const struct span code = code_in(lease.bytes, node_child(object, i));
        found[i].stable = short_digest(hash_of_tokens(object, code), DIGEST_BYTES);
        lease_passed(&lease, code.size);
    }
    lease_end(&lease);
    return true;
}

static void hash_kernel(void *hashes, struct kernel_visit *visit)
{
    struct decoded_kernel *decoded = &visit->decoded;
    const struct isa *isa = isa_of(node_kind(decoded->kernel->parent));
    *(struct code_hashes *)hashes =
        code_hashes_of(&decoded->arena, isa, visit->bytes, &decoded->code);
}

static const void *derive_hashes(struct task *task, struct node *object)
{
    static const struct kernel_facts facts = {sizeof(struct code_hashes), .derive = hash_kernel};
    if (object_is_decodable(object))
        return derive_kernel_facts(task, object, &facts, NULL);
    struct code_hashes *found = kernel_facts_create(object, sizeof *found);
    if (node_format(object)->normalise && !digest_text(task, object, found))
        return NULL;
    return found;
}

enum { HAS_STABLE = 1, HAS_UNSCHEDULED = 2, HAS_OPCODES = 4 };

static void pack_hashes(struct text *out, const struct node *object, const void *facts)
{
    const struct code_hashes *all = facts, *end = all + node_code_count(object);
    for (const struct code_hashes *hashes = all; hashes < end; hashes++)
        pack_number(out, (hashes->stable ? HAS_STABLE : 0) |
                             (hashes->unscheduled ? HAS_UNSCHEDULED : 0) |
                             (hashes->sequence ? HAS_OPCODES : 0));
    for (const struct code_hashes *hashes = all; hashes < end; hashes++) {
        pack_fixed(out, hashes->stable, hashes->stable ? DIGEST_BYTES : 0);
        pack_fixed(out, hashes->unscheduled, hashes->unscheduled ? HASH_BYTES : 0);
        pack_fixed(out, hashes->sequence, hashes->sequence ? HASH_BYTES : 0);
        pack_fixed(out, hashes->opcode_multiset, hashes->sequence ? HASH_BYTES : 0);
    }
}

static const void *unpack_hashes(struct node *object, struct reader *in, uint32_t version)
{
    (void)version;
    struct code_hashes *all = kernel_facts_create(object, sizeof *all);
    const struct span present = read_bytes(in, node_code_count(object));
    for (size_t i = 0; i < present.size; i++) {
        if (present.data[i] & HAS_STABLE)
            all[i].stable = read_uint(in, DIGEST_BYTES);
        if (present.data[i] & HAS_UNSCHEDULED)
            all[i].unscheduled = (uint32_t)read_uint(in, HASH_BYTES);
        if (present.data[i] & HAS_OPCODES) {
            all[i].sequence = (uint32_t)read_uint(in, HASH_BYTES);
            all[i].opcode_multiset = (uint32_t)read_uint(in, HASH_BYTES);
        }
    }
    return all;
}

const struct derivation loose_digests = {.is_about_kernels = true,
                                         .applies = is_read_object,
                                         .derive = derive_hashes,
                                         .record_name = "shapes",
                                         .pack = pack_hashes,
                                         .unpack = unpack_hashes};

/* ---- Of one node ---- */

bool has_digest(const struct node *node, const struct derivation *digests)
{
    return node_derived(kind_is_code(node->kind) ? node->parent : node, digests) != NULL;
}

bool chip_is_unrecorded(const struct node *object)
{
    return recorded_version(object) == 1 && intel_product(node_target(object)).size;
}

const char *why_digest_unknown(const struct node *object)
{
    if (chip_is_unrecorded(object) && intel_product_has_chips(node_target(object)))
        return "a version 1 snapshot does not record which Intel chip it is "
               "for: " MAKE_SNAPSHOT_ANEW;
    if (!digest_count(object) || has_digest(object, &exact_digests) ||
        node_awaits(object, &exact_digests))
        return NULL;
    if (node_is_restored(object))
        return "its snapshot has no hash of its code: " MAKE_SNAPSHOT_ANEW;
    return "its bytes could not be read";
}

uint64_t exact_digest(const struct node *node)
{
    const bool is_code = kind_is_code(node->kind);
    const uint64_t *found = node_derived(is_code ? node->parent : node, &exact_digests);
    return found[is_code ? node->ordinal : 0];
}

uint64_t object_digest(const struct node *object)
{
    return ((const uint64_t *)node_derived(object, &exact_digests))[digest_count(object)];
}

const struct code_hashes *kernel_hashes(const struct node *kernel)
{
    return (const struct code_hashes *)node_derived(kernel->parent, &loose_digests) +
           kernel->ordinal;
}

uint64_t stable_digest(const struct node *kernel)
{
    return kernel_hashes(kernel)->stable ? kernel_hashes(kernel)->stable : exact_digest(kernel);
}

/* ---- Of all the functions of an object ---- */

static const void *sum_up_functions(struct task *task, struct node *object)
{
    node_derive(task, object, &exact_digests);
    node_derive(task, object, &loose_digests);
    if (!has_digest(object, &exact_digests) || !has_digest(object, &loose_digests))
        return NULL;
    uint64_t *sum = store_allocate(object->document->store, sizeof *sum);
    *sum = 1;
    for (size_t i = 0, count = node_code_count(object); i < count; i++) {
        const struct node *code = node_child(object, i);
        if (code->kind == KIND_FUNCTION)
            *sum += mix_bytes(stable_digest(code), node_name(code));
    }
    return sum;
}

uint64_t derive_functions_digest(struct task *task, struct node *object)
{
    static const struct derivation sums = {
        .applies = is_read_object, .derive = sum_up_functions, .presume = sum_up_functions};
    node_derive(task, object, &sums);
    const uint64_t *sum = node_derived(object, &sums);
    return sum ? *sum : 0;
}
