/* Streams that are long enough for a spool on disk, a second thread and a preview. */
#include "src/code/digests.h"
#include "src/engine/lease.h"
#include "src/engine/node_id.h"
#include "src/engine/preview.h"
#include "src/engine/relay.h"
#include "tests/harness/forge_tar.h"

/* ---- The relay ---- */

/* No two of its pages are alike, so one that is lost or out of turn shows. */
static struct span filler(size_t size)
{
    uint8_t *bytes = memset(arena_allocate(test_arena(), size, 1), '.', size);
    for (uint32_t at = 0; at + sizeof at <= size; at += 4096)
        memcpy(bytes + at, &at, sizeof at);
    return (struct span){bytes, size};
}

struct taker {
    struct span expected;
    size_t taken, room, refusals;
    bool differs;
};

static bool take(void *context, struct span bytes)
{
    struct taker *taker = context;
    if (taker->taken + bytes.size > taker->room) {
        taker->refusals++;
        return false;
    }
    taker->differs |= !span_equal(bytes, span_slice(taker->expected, taker->taken, bytes.size));
    taker->taken += bytes.size;
    return true;
}

static bool relay_all(struct taker *taker, uint64_t seed)
{
    struct relay *relay = relay_start(take, taker);
    bool goes_on = true;
    for (struct span rest = taker->expected; rest.size && goes_on;) {
        const struct span piece = span_slice(rest, 0, next_random(&seed) % 700000);
        goes_on = relay_add(relay, piece);
        rest = span_from(rest, piece.size);
    }
    relay_finish(relay);
    return goes_on;
}

TEST(a_relay_passes_on_every_byte_in_order)
{
    static const size_t sizes[] = {0, 1, 2 * MIB, 5 * MIB + 1};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        struct taker taker = {span_slice(filler(6 * MIB), 0, sizes[i]), .room = SIZE_MAX};
        assert_true(relay_all(&taker, i + 1));
        assert_int_equal(taker.taken, sizes[i]);
        assert_false(taker.differs);
    }
}

TEST(a_relay_stops_at_the_first_refusal)
{
    struct taker taker = {filler(6 * MIB), .room = MIB};
    assert_false(relay_all(&taker, 1));
    assert_int_equal(taker.refusals, 1);
    assert_false(taker.differs);
}

/* ---- Packages ---- */

static struct span archive;

/* A gzip file's size is learnt by unpacking it, and the others claim theirs. */
enum { GZIP, ZSTD, ZIP, ZIP_WITH_WRONG_CRC, PACKAGE_COUNT };
static struct span packages[PACKAGE_COUNT];

static int make_packages(void **state)
{
    (void)state;
    archive = TAR({"kept.ptx", .bytes = forge_kernel("kept")},
                  {"twice.ptx", .bytes = forge_kernel("early")}, {"a", .bytes = filler(22 * MIB)},
                  {"second.ptx", .bytes = forge_kernel("second")}, {"b", .bytes = filler(8 * MIB)},
                  {"twice.ptx", .bytes = forge_kernel("late")});
    packages[GZIP] = forge_gzip(archive);
    packages[ZSTD] = forge_zstd(archive);
    packages[ZIP] = forge_zip(SPAN("a.tar"), archive, false);
    packages[ZIP_WITH_WRONG_CRC] = forge_zip(SPAN("a.tar"), archive, true);
    return 0;
}

/* Stands in for the explorer, and looks whenever there is news. */
static struct watch {
    struct document *document;
    struct preview previews[16];
    size_t count;
    unsigned looks_left; /* until it cancels; 0 for never */
    atomic_bool cancel;
} watch;

static void on_change(void)
{
    if (watch.count < COUNT(watch.previews) &&
        preview_open(watch.document->root, &watch.previews[watch.count])) {
        watch.previews[watch.count++].document->settings.on_change = NULL;
    }
    if (watch.looks_left && !--watch.looks_left)
        watch.cancel = true;
}

static int end_watch(void **state)
{
    (void)state;
    for (size_t i = 0; i < watch.count; i++)
        document_close(watch.previews[i].document);
    document_close(watch.document);
    watch = (struct watch){0};
    return 0;
}

static void begin_watch(struct span package, unsigned threads)
{
    end_watch(NULL);
    struct settings settings = settings_default();
    settings.threads = threads;
    settings.scan = false;
    settings.revisits = true;
    settings.on_change = on_change;
    watch.document = open_bytes(package, &settings);
}

/* Returns the node that has the archive's bytes, or NULL if it was cancelled. */
static struct node *unpack(void)
{
    struct task task = task_begin(&watch.cancel);
    struct node *root = watch.document->root;
    const bool is_done = node_open(&task, root) == OUTCOME_DONE &&
                         node_open(&task, node_child(root, 0)) == OUTCOME_DONE;
    task_end(&task);
    return is_done ? node_child(root, 0) : NULL;
}

static void assert_is_whole(struct node *stream)
{
    struct task task = task_begin(NULL);
    struct lease lease;
    assert_true(lease_begin(&task, node_contents(stream), &lease));
    assert_true(span_equal(lease.bytes, archive));
    lease_end(&lease);
    task_end(&task);
    assert_int_equal(node_child_count(stream), 6);
}

static struct node *loaded(const struct preview *preview)
{
    load_subtree(preview->document->root, &(struct load_options){.depth = ANY_DEPTH}, NULL, NULL);
    return preview->document->root;
}

static struct node *original_of(const struct preview *preview, const char *kernel)
{
    struct task task = task_begin(NULL);
    struct node *original =
        preview_original(&task, preview, find_node(loaded(preview), KIND_KERNEL, kernel, NULL));
    task_end(&task);
    return original;
}

TEST(a_stream_is_kept_once_a_worker_has_had_to_unpack_it_again)
{
    const struct settings settings = settings_default();
    for (size_t i = GZIP; i <= ZIP; i++) {
        struct document *document = open_bytes(packages[i], &settings);
        load_subtree(document->root, &(struct load_options){.depth = ANY_DEPTH}, NULL, NULL);
        struct node *stream = node_child(document->root, 0);
        struct lease lease;
        assert_false(lease_if_cached(stream, &lease));

        struct load_options again = {0};
        needs_add(&again.needs, &exact_digests);
        load_subtree(find_node(stream, KIND_KERNEL, "kept", NULL), &again, NULL, NULL);
        assert_true(lease_if_cached(stream, &lease));
        lease_end(&lease);
        document_close(document);
    }
}

TEST(the_bytes_and_their_crc_do_not_depend_on_the_threads)
{
    for (size_t i = 0; i < PACKAGE_COUNT; i++) {
        for (unsigned threads = 1; threads <= 2; threads++) {
            begin_watch(packages[i], threads);
            struct node *stream = unpack();
            assert_is_whole(stream);
            assert_string_equal(
                sample_limitations(stream),
                i == ZIP_WITH_WRONG_CRC ? "the decoded bytes do not match their CRC-32" : "");
        }
    }
}

TEST(a_preview_has_the_whole_members_and_leads_to_the_real_ones)
{
    for (size_t i = GZIP; i <= ZIP; i++) {
        begin_watch(packages[i], 2);
        struct node *stream = unpack();
        assert_in_range(watch.count, 2, COUNT(watch.previews));
        const struct preview *first = watch.previews, *last = &watch.previews[watch.count - 1];
        assert_int_equal(node_child_count(loaded(first)), 2);
        assert_int_equal(node_child_count(loaded(last)), 4);
        assert_int_equal(node_tally(loaded(last), TALLY_KERNELS), 3);
        assert_int_equal(node_tally(loaded(last), TALLY_DAMAGED), 0);
        assert_tree_is_sound(last->document);
        assert_true(preview_is_over(first));
        assert_int_equal(preview_size_within(watch.document->root), 0);

        watch.document->settings.on_change = NULL;
        assert_ptr_equal(original_of(first, "kept")->parent, node_child(stream, 0));
        assert_ptr_equal(original_of(last, "second")->parent, node_child(stream, 3));
        const struct node *replaced = original_of(first, "early")->parent;
        assert_true(replaced->flags & CHILD_AUXILIARY);
        assert_contains(sample_limitations(replaced), "a later member replaces it");
    }
}

TEST(damage_after_good_members_is_the_real_trees_to_tell)
{
    for (size_t i = GZIP; i <= ZSTD; i++) {
        begin_watch(span_slice(packages[i], 0, packages[i].size * 9 / 10), 2);
        unpack();
        assert_in_range(watch.count, 1, COUNT(watch.previews));
        assert_int_equal(node_tally(loaded(watch.previews), TALLY_DAMAGED), 0);
        assert_int_not_equal(node_tally(watch.document->root, TALLY_DAMAGED), 0);
        watch.document->settings.on_change = NULL;
        assert_span_equal(node_name(original_of(watch.previews, "kept")), "kept");
    }
    struct sample broken = sample_of(packages[ZIP]);
    memset(broken.items + broken.count * 9 / 10, 0xff, 256);
    begin_watch(sample_bytes(broken), 2);
    assert_limited(unpack(), MALFORMED, "deflate data");
    assert_in_range(watch.count, 1, COUNT(watch.previews));
    assert_null(original_of(watch.previews, "kept"));
}

TEST(a_cancel_at_any_look_loses_nothing)
{
    for (size_t i = GZIP; i <= ZIP; i++) {
        /* The decoder is never a look ahead, so none of these comes too late. */
        for (unsigned looks = 1; looks <= 6; looks++) {
            begin_watch(packages[i], 2);
            watch.looks_left = looks;
            assert_null(unpack());
            for (size_t each = 0; each < watch.count; each++) {
                assert_false(preview_is_over(&watch.previews[each]));
                assert_non_null(
                    find_node(loaded(&watch.previews[each]), KIND_KERNEL, "kept", NULL));
            }
            watch.cancel = false;
            struct node *stream = unpack();
            assert_is_whole(stream);
            assert_int_equal(node_tally(watch.document->root, TALLY_DAMAGED), 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_relay_passes_on_every_byte_in_order),
        cmocka_unit_test(a_relay_stops_at_the_first_refusal),
        cmocka_unit_test(a_stream_is_kept_once_a_worker_has_had_to_unpack_it_again),
        cmocka_unit_test(the_bytes_and_their_crc_do_not_depend_on_the_threads),
        cmocka_unit_test(a_preview_has_the_whole_members_and_leads_to_the_real_ones),
        cmocka_unit_test(damage_after_good_members_is_the_real_trees_to_tell),
        cmocka_unit_test(a_cancel_at_any_look_loses_nothing),
    };
    return cmocka_run_group_tests(tests, make_packages, end_watch);
}
