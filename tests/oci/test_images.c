/* Tars and container images give what unpacking them would leave, or say what is wrong. */
#include "src/oci/layers.h"
#include "tests/harness/command.h"
#include "tests/harness/forge_tar.h"

enum { BLOCK = 512, END_SIZE = 2 * BLOCK };

#define KERNEL(path, kernel)                                                                       \
    {                                                                                              \
        .name = (path), .bytes = forge_kernel(kernel)                                              \
    }
#define EMPTY(path)                                                                                \
    {                                                                                              \
        .name = (path)                                                                             \
    }
#define HARD_LINK(path, target)                                                                    \
    {                                                                                              \
        .name = (path), .hard_link = (target)                                                      \
    }
#define SYMBOLIC_LINK(path, target)                                                                \
    {                                                                                              \
        .name = (path), .symbolic_link = (target)                                                  \
    }

static const char *kernels_at(int status, const char *path)
{
    return rows_of(status, "kernels %s --columns member,name --sort member", path);
}

static const char *kernels_in(int status, struct span bytes)
{
    return kernels_at(status, write_temporary("input", bytes));
}

/* Of an input with which no gate can pass. */
static const char *complaint_about(struct span bytes)
{
    return err_of(3, gpudig("support %s --gpu A100", write_temporary("input", bytes)));
}

static struct span oci(const struct span *layers, size_t count)
{
    return forge_tar(forge_image(FORM_OCI, layers, count));
}

static struct span base(void)
{
    return TAR(EMPTY("lib/"), KERNEL("lib/k", "old"), KERNEL("lib.d/k", "other"));
}

#define OTHER "lib.d/k,other\n"

static struct members without(struct members files, struct span bytes)
{
    struct members rest = {0};
    for (size_t i = 0; i < files.count; i++)
        if (!span_equal(files.items[i].bytes, bytes))
            add_member(&rest, files.items[i]);
    return rest;
}

/* ---- Tars ---- */

TEST(a_hard_link_keeps_a_member_that_is_replaced)
{
    assert_string_equal(kernels_in(0, TAR(KERNEL("k", "old"), HARD_LINK("k", "k"))), "k,old\n");
    assert_string_equal(
        kernels_in(0, TAR(KERNEL("k", "old"), HARD_LINK("h", "./k"), KERNEL("a/..//k", "new"))),
        "h,old\nk,new\n");
    assert_string_equal(kernels_in(0, TAR(KERNEL("k", "in"), KERNEL("../k", "out"))),
                        "../k,out\nk,in\n");
}

TEST(what_follows_a_sound_tar_is_no_damage)
{
    const struct span tar = TAR(KERNEL("k", "one"));
    assert_string_equal(kernels_in(0, joined(tar, SPAN("a signature"))), "k,one\n");
    assert_string_equal(kernels_in(0, span_slice(tar, 0, tar.size - BLOCK)), "k,one\n");
    assert_string_equal(kernels_in(0, joined(tar, TAR(KERNEL("l", "two")))), "k,one\nl,two\n");
}

TEST(a_tar_that_ends_early_says_where)
{
    const struct span tar = TAR(KERNEL("k", "one"), KERNEL("l", "two"));
    assert_contains(complaint_about(span_slice(tar, 0, END_SIZE)), "at 0x400: it is truncated");
    struct sample wiped = sample_of(tar);
    memset(wiped.items + END_SIZE, 0, BLOCK);
    assert_contains(complaint_about(sample_bytes(wiped)), "at 0x400: there are zeros in place");
    const struct span damaged = joined(SPAN("X"), span_from(tar, 1));
    assert_contains(complaint_about(damaged), "at 0x0: the member header is damaged");
    assert_string_equal(kernels_in(3, damaged), "l,two\n,one\n"); /* the scan finds one */
}

TEST(a_sparse_member_is_read_unless_a_hole_breaks_it)
{
    static const char *const dialects[] = {"gnu", "pax --sparse-version=0.0",
                                           "pax --sparse-version=0.1", "pax"};
    const char *folder = unpack_members(MEMBERS(KERNEL("k", "one")));
    out_of(0, run_shell("cd %s && cp k broken && truncate -s 1M k broken hole && echo >>broken",
                        folder));
    for (size_t i = 0; i < COUNT(dialects); i++) {
        const struct result made = run_shell(
            "cd %s && for name in k broken; do tar -H %s -S -cf $name.tar $name hole; done", folder,
            dialects[i]);
        if (made.status)
            skip(); /* it is not GNU's tar */
        assert_int_equal(gpudig("support %s/k.tar --gpu A100", folder).status, 0);
        assert_contains(err_of(3, gpudig("support %s/broken.tar --gpu A100", folder)), "sparse");
    }
}

/* ---- Layers ---- */

TEST(whiteouts_act_on_lower_layers_only)
{
    assert_string_equal(kernels_in(0, oci(LAYERS(base(), TAR(EMPTY(".wh.lib"))))), OTHER);
    assert_string_equal(kernels_in(0, oci(LAYERS(base(), TAR(SYMBOLIC_LINK("lib", "x"))))), OTHER);
    assert_string_equal(
        kernels_in(0, oci(LAYERS(base(), TAR(KERNEL("lib//./k", "new"), EMPTY("lib/.wh.k"))))),
        OTHER "lib/k,new\n");
    assert_string_equal(
        kernels_in(0, oci(LAYERS(base(), TAR(KERNEL("n", "new"), EMPTY("./.wh..wh..opq"))))),
        "n,new\n");
    assert_string_equal(kernels_in(0, oci(LAYERS(base(), TAR(EMPTY("lib/"), EMPTY(".wh."))))),
                        OTHER "lib/k,old\n");
}

TEST(a_hard_link_keeps_a_file_of_a_lower_layer)
{
    assert_string_equal(
        kernels_in(0, oci(LAYERS(base(), TAR(HARD_LINK("h", "lib/k"), HARD_LINK("m", "h")),
                                 TAR(EMPTY("lib/.wh.k"), EMPTY(".wh.h"))))),
        OTHER "m,old\n");
}

TEST(a_layer_that_repeats_acts_again_in_every_form)
{
    const struct span deleting = TAR(EMPTY("lib/.wh.k"));
    for (enum image_form form = 0; form < FORM_COUNT; form++) {
        const struct members back = forge_image(form, LAYERS(base(), deleting, base())),
                             gone = forge_image(form, LAYERS(deleting, base(), deleting));
        assert_string_equal(kernels_in(0, forge_tar(back)), OTHER "lib/k,old\n");
        assert_string_equal(kernels_at(0, unpack_members(back)), OTHER "lib/k,old\n");
        assert_string_equal(kernels_in(0, forge_tar(gone)), OTHER);
        assert_string_equal(kernels_at(0, unpack_members(gone)), OTHER);
    }
}

TEST(a_layer_needs_no_end_blocks_and_may_be_empty)
{
    const struct span empty = repeated(SPAN("\0"), END_SIZE), upper = TAR(KERNEL("n", "new"));
    const struct span unpadded = span_slice(upper, 0, BLOCK + forge_kernel("new").size);
    assert_string_equal(kernels_in(0, oci(LAYERS(base(), empty, forge_zstd(empty), unpadded,
                                                 span_slice(TAR(EMPTY(".wh.lib")), 0, BLOCK)))),
                        OTHER "n,new\n");
}

TEST(a_layer_that_cannot_be_read_passes_no_gate)
{
    const struct span secret = SPAN("no one can read this");
    const struct members files = forge_image(FORM_OCI, LAYERS(secret, base()));
    assert_contains(complaint_about(forge_tar(files)), "the layer is not a tar");
    assert_contains(complaint_about(forge_tar(without(files, secret))), "is missing");
    files.items[0].bytes = repeated(SPAN("\0"), END_SIZE);
    assert_contains(complaint_about(forge_tar(files)), "does not match its digest");
}

TEST(a_files_neighbour_is_the_one_that_the_image_keeps)
{
    const struct span lower =
        TAR(KERNEL("d/k", "one"), {.name = "d/replaced", .bytes = SPAN("old")},
            {.name = "d/deleted", .bytes = SPAN("old")});
    const struct span upper = TAR({.name = "new", .bytes = SPAN("new")},
                                  SYMBOLIC_LINK("d/replaced", "../new"), EMPTY("d/.wh.deleted"));
    struct document *document = explore_bytes(oci(LAYERS(lower, forge_zstd(upper))), NULL);
    const struct node *member = find_node(document->root, KIND_KERNEL, "one", NULL)->parent;
    struct place place;
    assert_true(layer_file_beside(member, SPAN("replaced"), &place));
    assert_span_equal(bytes_at(place), "new");
    assert_true(layer_file_beside(member, SPAN("deleted"), &place));
    assert_null(place.space);
    document_close(document);
}

/* ---- Manifests ---- */

static const char *add_attestation(struct members *layout)
{
    const char *statement = add_blob(layout, SPAN("{\"_type\":\"x\"}"),
                                     ",\"mediaType\":\"application/vnd.in-toto+json\"");
    return add_blob(layout, span_of(print("{\"layers\":[%s]}", statement)),
                    ",\"platform\":{\"architecture\":\"unknown\",\"os\":\"unknown\"}");
}

TEST(the_members_of_several_platforms_name_theirs)
{
    struct members layout = {0};
    const char *arm = add_image(&layout, "arm64", LAYERS(base(), TAR(KERNEL("lib/k", "new")))),
               *intel = add_image(&layout, "amd64", LAYERS(base()));
    const char *index = add_index(&layout, print("%s,%s,%s", arm, intel, add_attestation(&layout)));
    const char *path = write_temporary("input", forge_tar(finish_layout(layout, index)));
    const char *rows = "\"linux/amd64,linux/arm64!lib.d/k\",other\n"
                       "linux/amd64!lib/k,old\nlinux/arm64!lib/k,new\n";
    assert_string_equal(rows_of(0, "kernels %s --columns member,name --sort=-name", path), rows);
    assert_contains(rows_of(0, "support %s --gpu A100 --columns member,verdict", path),
                    "linux/arm64!lib/k,jit\n");
}

TEST(a_platform_that_was_not_saved_is_passed_over)
{
    struct members layout = {0}, elsewhere = {0};
    const struct span own = TAR(EMPTY("own")), more = TAR(EMPTY("more"));
    const char *saved = add_image(&layout, "amd64", LAYERS(base())),
               *listed = add_image(&layout, "arm64", LAYERS(base(), own, more)),
               *absent = add_image(&elsewhere, "s390x", LAYERS(own));
    const char *all =
        add_index(&layout, print("%s,%s,%s,%s", saved, listed, absent, add_attestation(&layout)));
    layout = without(finish_layout(layout, print("%s,%s", all, all)), own); /* under two tags */
    assert_string_equal(kernels_in(0, forge_tar(without(layout, more))), OTHER "lib/k,old\n");
    assert_contains(complaint_about(forge_tar(layout)), "is missing"); /* it was saved in part */
    const char *index = add_index(&elsewhere, saved);
    assert_contains(complaint_about(forge_tar(finish_layout(elsewhere, index))),
                    "lists no image that is in the archive");
}

TEST(an_image_that_only_dockers_list_has_counts)
{
    const struct members files =
        forge_image(FORM_NEW_DOCKER, LAYERS(base(), TAR(EMPTY(".wh.lib"))));
    assert_string_equal(files.items[files.count - 2].name, "index.json");
    files.items[files.count - 2].bytes = SPAN("{\"manifests\":null}");
    assert_string_equal(kernels_in(0, forge_tar(files)), OTHER);
}

TEST(the_manifest_of_another_program_is_no_image)
{
    static const char *const texts[] = {"{\"name\":\"x\"}", "[{\"Layers\":1}]", "// no JSON"};
    for (size_t i = 0; i < COUNT(texts); i++)
        assert_string_equal(kernels_in(0, TAR({.name = "manifest.json", .bytes = span_of(texts[i])},
                                              {.name = "index.json", .bytes = span_of(texts[i])},
                                              KERNEL("k", "one"))),
                            "k,one\n");
}

static struct span layout_of_images(size_t count)
{
    struct members layout = {0};
    struct text list = {.arena = test_arena()};
    for (size_t i = 0; i < count; i++) {
        text_separate(&list, ",");
        text_put(&list, add_image(&layout, "amd64", LAYERS(TAR(KERNEL(print("%zu", i), "one")))));
    }
    return forge_tar(finish_layout(layout, span_chars(text_span(&list))));
}

TEST(a_layout_may_have_256_images)
{
    assert_int_equal(count_of(kernels_in(0, layout_of_images(256)), "\n"), 256);
    assert_contains(complaint_about(layout_of_images(257)), "over the limit of 256 images");
}

TEST(many_layers_of_deep_paths_are_quick)
{
    enum { COUNT_OF_LAYERS = 512 };
    const char *deep = span_text(repeated(SPAN("a/"), 2000));
    struct span *layers = arena_allocate(test_arena(), COUNT_OF_LAYERS, sizeof *layers);
    for (size_t i = 0; i < COUNT_OF_LAYERS; i++)
        layers[i] = forge_tar_in(DIALECT_GNU, MEMBERS(EMPTY(print("%s%zu", deep, i)),
                                                      EMPTY(print("%s%zu.", deep, i)),
                                                      KERNEL("k", print("k%zu", i))));
    const char *path = write_temporary("input", oci(layers, COUNT_OF_LAYERS));
    assert_string_equal(
        out_of(0, run_capped(print("gpudig kernels %s --columns name --format csv", path))),
        "name\nk511\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hard_link_keeps_a_member_that_is_replaced),
        cmocka_unit_test(what_follows_a_sound_tar_is_no_damage),
        cmocka_unit_test(a_tar_that_ends_early_says_where),
        cmocka_unit_test(a_sparse_member_is_read_unless_a_hole_breaks_it),
        cmocka_unit_test(whiteouts_act_on_lower_layers_only),
        cmocka_unit_test(a_hard_link_keeps_a_file_of_a_lower_layer),
        cmocka_unit_test(a_layer_that_repeats_acts_again_in_every_form),
        cmocka_unit_test(a_layer_needs_no_end_blocks_and_may_be_empty),
        cmocka_unit_test(a_layer_that_cannot_be_read_passes_no_gate),
        cmocka_unit_test(a_files_neighbour_is_the_one_that_the_image_keeps),
        cmocka_unit_test(the_members_of_several_platforms_name_theirs),
        cmocka_unit_test(a_platform_that_was_not_saved_is_passed_over),
        cmocka_unit_test(an_image_that_only_dockers_list_has_counts),
        cmocka_unit_test(the_manifest_of_another_program_is_no_image),
        cmocka_unit_test(a_layout_may_have_256_images),
        cmocka_unit_test(many_layers_of_deep_paths_are_quick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
