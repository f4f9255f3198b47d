/* Parsing beside decoding must leave the tree as one thread would have made it. */
#include "src/code/kernel_counts.h"
#include "src/engine/lookahead.h"
#include "src/tree/select.h"
#include "tests/harness/forge_tar.h"

/* Nothing is looked for before the spool has a file and a thread of its own. */
static struct span lead;
/* Ten fatbins have passed by the end of this, and one more is cut short. */
static struct span archive;
enum { WHOLE_FATBINS = 10 };

static struct span fatbin_of(const char *kernel)
{
    return FORGE_FATBIN(
        {FORGED_PTX, 80, forge_kernel(kernel), .codec = CODEC_ZSTD},
        {FORGED_CUBIN, 80, .payload = fixture("nvidia/layout-sm_80.cubin")},
        {FORGED_CUBIN, 90, fixture("nvidia/layout-sm_90.cubin"), .codec = CODEC_LZ4});
}

/* In so many tars, one within the other. */
static struct span nested(struct span bytes, unsigned depth)
{
    while (depth--)
        bytes = TAR({"inner", .bytes = bytes});
    return bytes;
}

static int make_archive(void **state)
{
    (void)state;
    lead = repeated(repeated(SPAN("."), 1024), (SPOOL_MEMORY + 2 * MIB) / 1024);
    const struct span damaged = FORGE_FATBIN(
        {FORGED_PTX, 80, .payload = forge_kernel("beside")},
        {FORGED_CUBIN, 80, SPAN("no zstd data at all....."), CODEC_ZSTD, .claim = 100});
    /* With room for all its entries, so that they do not count as overlapping. */
    const struct span aliased =
        joined(forge_bundle(fatbin_of("aliased"), 8), span_slice(lead, 0, MIB / 2));
    const struct span cut = fatbin_of("cut");
    archive = TAR({"lead", .bytes = lead}, {"twice.fatbin", .bytes = fatbin_of("early")},
                  {"library.so", .bytes = fixture("nvidia/demo.so")},
                  {"row.fatbin", .bytes = joined(fatbin_of("first"), fatbin_of("second"))},
                  {"data", .bytes = joined(SPAN("not aligned"), fatbin_of("scanned"))},
                  {"damaged.fatbin", .bytes = damaged}, {"bundle", .bytes = aliased},
                  {"deep.tar", .bytes = nested(fatbin_of("deep"), MAX_NESTING - 4)},
                  {"deeper.tar", .bytes = nested(fatbin_of("deeper"), MAX_NESTING - 3)},
                  {"twice.fatbin", .bytes = fatbin_of("late")},
                  {"cut.fatbin", .bytes = span_slice(cut, 0, cut.size / 2)});
    return 0;
}

/* ---- With workers that are never late, so that every scout is opened whole ---- */

static struct load_options wishes;
static struct nodes scouts;

static struct load *start_nothing(const struct load *lender)
{
    (void)lender;
    return NULL;
}

static void load_at_once(struct load *load, struct node *scout)
{
    (void)load;
    load_subtree(scout, &wishes, NULL, NULL);
    PUSH_IN(test_arena(), &scouts, scout);
}

static void stop_nothing(struct load *load)
{
    (void)load;
}

static void open_streams(struct document *document)
{
    struct task task = task_begin(NULL);
    task.idle_workers = &(struct idle_workers){NULL, start_nothing, load_at_once, stop_nothing};
    scouts = (struct nodes){0};
    node_open(&task, document->root);
    node_open(&task, node_child(document->root, 0));
    task_end(&task);
}

/* The kernel in its first entry, for those whose children the tree has taken. */
static const char *adopted(void)
{
    struct text names = {.arena = test_arena()};
    text_put(&names, "");
    for (size_t i = 0; i < scouts.count; i++) {
        const struct node *entry = node_child(scouts.items[i], 0);
        if (entry->parent == scouts.items[i] || !node_child_count(entry))
            continue;
        text_separate(&names, " ");
        if (node_kind(entry) == KIND_PTX)
            text_put(&names, span_chars(node_name(node_child(entry, 0))));
        else
            text_put(&names, "(library)");
    }
    return span_chars(text_span(&names));
}

/* All that a load has left in a subtree. */
static void put_state(struct text *out, struct node *node)
{
    text_print(out, "%s %.*s %d %" PRIu64 "+%" PRIu64 " %x %s in %.*s:", kind_name(node_kind(node)),
               SPAN_PRINT(node_name(node)), node_is_open(node), node->at.offset, node->at.size,
               node->flags, limitations_of(node), SPAN_PRINT(node_module(node)));
    for (enum tally which = 0; which < TALLY_COUNT; which++)
        text_print(out, " %" PRIu32, node_tally(node, which));
    if (node->kind == KIND_KERNEL)
        text_print(out, " work %d\n", kernel_work(node));
    else if (!kind_is_code(node->kind))
        text_print(out, " packed %" PRIu64 "\n", (uint64_t)node->branch.packed);
    for (size_t i = 0; i < node_child_count(node); i++) {
        assert_ptr_equal(node_child(node, i)->parent, node);
        put_state(out, node_child(node, i));
    }
}

static const char *state_after_load(struct document *document, const struct load_options *options)
{
    struct text state = {.arena = test_arena()};
    assert_int_equal(load_subtree(document->root, options, NULL, NULL), OUTCOME_DONE);
    put_state(&state, document->root);
    return span_chars(text_span(&state));
}

static const char *state_on_one_thread(const char *path, struct settings settings)
{
    settings.threads = 1;
    struct document *document = open_path(path, &settings);
    const char *state = state_after_load(document, &wishes);
    document_close(document);
    return state;
}

/* Returns the kernels of the fatbins that were not opened again. */
static const char *check_against_one_thread(struct span package, struct settings settings)
{
    const char *path = write_temporary("package", package);
    settings.threads = 2;
    struct document *document = open_path(path, &settings);
    open_streams(document);
    assert_string_equal(state_after_load(document, &wishes), state_on_one_thread(path, settings));
    const char *names = adopted();
    document_close(document);
    return names;
}

static int wish_for_counts(void **state)
{
    (void)state;
    wishes = (struct load_options){.depth = ANY_DEPTH};
    needs_add(&wishes.needs, &instruction_counts);
    return 0;
}

TEST(the_tree_takes_over_what_is_sound_and_at_the_same_place)
{
    const struct span packages[] = {forge_gzip(archive), forge_zstd(archive),
                                    forge_zip(SPAN("a.tar"), archive, true)};
    for (size_t i = 0; i < COUNT(packages); i++) {
        assert_string_equal(check_against_one_thread(packages[i], settings_default()),
                            "(library) first second scanned aliased deep late");
        assert_int_equal(scouts.count, WHOLE_FATBINS);
    }
}

TEST(a_scout_shows_nothing_that_was_not_asked_for)
{
    struct settings settings = settings_default();
    settings.scan = false;
    assert_string_equal(check_against_one_thread(forge_zstd(archive), settings),
                        "(library) first second aliased deep late");
    wishes.wants = selection_wants;
    wishes.context = &(struct selection){.object_kind = KIND_PTX};
    assert_contains(check_against_one_thread(forge_zstd(archive), settings), "first second");
}

TEST(a_stream_that_breaks_off_keeps_only_what_the_tree_has)
{
    const struct span gzip = forge_gzip(archive);
    assert_contains(
        check_against_one_thread(span_slice(gzip, 0, gzip.size - 9), settings_default()),
        "first second");
    struct sample zip = sample_of(forge_zip(SPAN("a.tar"), archive, false));
    enum { SIZE_IN_HEADER = 22, SIZE_IN_DIRECTORY = 24 };
    sample_put(zip, SIZE_IN_HEADER, archive.size - 1, 4);
    sample_put(zip, sample_find(zip, SPAN("PK\1\2\x14")) + SIZE_IN_DIRECTORY, archive.size - 1, 4);
    assert_string_equal(check_against_one_thread(sample_bytes(zip), settings_default()), "");
    assert_int_not_equal(scouts.count, 0);
}

TEST(a_fatbin_may_end_in_a_hole_of_the_spool)
{
    const struct span zeros = {arena_allocate(test_arena(), MIB, 1), MIB};
    const struct span fatbin =
        FORGE_FATBIN({FORGED_PTX, 80, .payload = joined(forge_kernel("padded"), zeros)});
    assert_string_equal(check_against_one_thread(forge_zstd(joined(lead, joined(fatbin, zeros))),
                                                 settings_default()),
                        "padded");
}

/* ---- With the real workers, which the end of the stream stops wherever they are ---- */

static struct span many_fatbins(void)
{
    return forge_zstd(
        TAR({"lead", .bytes = lead}, {"row.fatbin", .bytes = repeated(fatbin_of("k"), 600)}));
}

TEST(the_tree_does_not_depend_on_the_workers_or_the_memory)
{
    const char *path = write_temporary("package", many_fatbins());
    struct settings settings = settings_default();
    const char *expected = state_on_one_thread(path, settings);
    wishes.looks_ahead = true;
    for (settings.threads = 2; settings.threads <= 5; settings.threads++) {
        settings.memory = settings.threads == 5 ? MIB : 256 * MIB;
        struct document *document = open_path(path, &settings);
        assert_string_equal(state_after_load(document, &wishes), expected);
        assert_non_null(document->scouted);
        document_close(document);
    }
}

static struct load *watched;

/* Only a scout's entry has an auxiliary node above it. */
static bool cancels_while_looking_ahead(const void *context, const struct node *node)
{
    (void)context;
    if (node->parent->parent && (node->parent->parent->flags & CHILD_AUXILIARY))
        load_cancel(watched);
    return true;
}

TEST(a_cancel_while_looking_ahead_loses_nothing)
{
    const char *path = write_temporary("package", many_fatbins());
    struct settings settings = settings_default();
    settings.threads = 3;
    struct document *document = open_path(path, &settings);
    struct load_options first = wishes;
    first.looks_ahead = true;
    first.wants = cancels_while_looking_ahead;
    watched = load_start(document, &first);
    load_add(watched, document->root);
    load_finish(watched);
    wishes.looks_ahead = true;
    assert_string_equal(state_after_load(document, &wishes), state_on_one_thread(path, settings));
    document_close(document);
}

TEST(wasted_work_counts_against_the_budget_and_says_so)
{
    const struct span bomb =
        FORGE_FATBIN({FORGED_PTX, 80, forge_bomb(8 * MIB, true), CODEC_ZSTD, .claim = 8 * MIB});
    const struct span package =
        forge_zstd(TAR({"lead", .bytes = lead}, {"twice", .bytes = repeated(bomb, 4)},
                       {"twice", .bytes = fatbin_of("late")}));
    struct settings settings = settings_default();
    settings.threads = 2;
    settings.budget_base = lead.size + MIB;
    struct document *document = open_bytes(package, &settings);
    open_streams(document);
    assert_true(document->overdrawn);
    document_close(document);
}

int main(void)
{
#define WITH_COUNTS_WISHED(test) cmocka_unit_test_setup(test, wish_for_counts)
    const struct CMUnitTest tests[] = {
        WITH_COUNTS_WISHED(the_tree_takes_over_what_is_sound_and_at_the_same_place),
        WITH_COUNTS_WISHED(a_scout_shows_nothing_that_was_not_asked_for),
        WITH_COUNTS_WISHED(a_stream_that_breaks_off_keeps_only_what_the_tree_has),
        WITH_COUNTS_WISHED(a_fatbin_may_end_in_a_hole_of_the_spool),
        WITH_COUNTS_WISHED(the_tree_does_not_depend_on_the_workers_or_the_memory),
        WITH_COUNTS_WISHED(a_cancel_while_looking_ahead_loses_nothing),
        WITH_COUNTS_WISHED(wasted_work_counts_against_the_budget_and_says_so),
    };
    return cmocka_run_group_tests(tests, make_archive, NULL);
}
