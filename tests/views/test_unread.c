/* No gate passes over what was not read, and code that has moved is followed. */
#include "tests/harness/command.h"
#include "tests/harness/explore.h"
#include "tests/harness/forge.h"
#include "tests/harness/sample.h"

enum { ENTRY_KIND = 16, ENTRY_FLAGS = 16 + 40 };

static const char *patched(const char *name, uint64_t offset, uint64_t value, size_t width)
{
    const struct sample sample = sample_file(name);
    sample_put(sample, offset, value, width);
    return write_temporary(print("unread-%" PRIx64 "-%" PRIx64, offset, value),
                           sample_bytes(sample));
}

static void assert_never_passes(const char *path)
{
    static const char *const listings[] = {"summary", "kernels", "size", "compat"};
    for (size_t i = 0; i < COUNT(listings); i++)
        assert_contains(err_of(0, gpudig("%s nvidia/demo.cubin %s", listings[i], path)),
                        "was not read");
    assert_contains(gpudig("export %s", path).err, "was not read");
    assert_contains(gpudig("tree %s", path).out, "[unsupported]");
    assert_lacks(gpudig("summary %s", path).err, "no GPU code");
    assert_contains(
        gpudig("summary %s",
               write_temporary("cut", span_slice(fixture("nvidia/demo.fatbin"), 0, 6000)))
            .out,
        "an unknown number of kernels in 1 code object");
    assert_contains(
        out_of(3, gpudig("check nvidia/demo.cubin %s --require 'registers < 999'", path)),
        "check did not pass");
    assert_contains(out_of(3, gpudig("diff %s %s", path, path)), "part of the input was not read");
    const char *plain = write_temporary("plain", SPAN("only text"));
    assert_contains(out_of(1, gpudig("diff %s %s", plain, plain)), "neither build has GPU code");
}

TEST(each_kind_of_unread_part_stops_the_gates)
{
    const uint64_t entry = sample_find(sample_file("unusual/methods.zip"), SPAN("PK\1\2"));
    assert_never_passes(patched("unusual/methods.zip", entry + 10, 98, 2)); /* PPMd */
    assert_never_passes(patched("unusual/methods.zip", entry + 8, 1, 2));   /* encrypted */
    assert_never_passes(patched("nvidia/tiny.fatbin", ENTRY_KIND, 512, 2));
    assert_never_passes(patched("nvidia/tiny.fatbin", ENTRY_FLAGS, 0x4011, 8));
    assert_never_passes(patched("amd/v3.ccob", 4, 9, 2));
    assert_never_passes(patched("amd/zstd.kpack", 4, 2, 4));
    assert_never_passes(write_temporary("sealed", SPAN("7z\xbc\xaf\x27\x1c and so on")));
}

TEST(nothing_but_an_unread_part_is_neither_yes_nor_no)
{
    assert_contains(
        err_of(3, gpudig("summary %s", write_temporary("sealed", SPAN("Rar!\x1a\x07 and so on")))),
        "RAR / was not read");
}

TEST(opaque_code_is_compared_by_its_bytes)
{
    assert_string_equal(rows_of(0, "diff nvidia/lto.fatbin nvidia/lto.fatbin"), "");
    const uint64_t middle = sample_file("nvidia/lto.fatbin").count / 2;
    assert_string_equal(rows_of(1, "diff nvidia/lto.fatbin %s --columns change,object_kind",
                                patched("nvidia/lto.fatbin", middle, 0x5a5a, 2)),
                        "changed,lto-ir\n");
}

TEST(an_emptied_fatbin_counts_and_loads_nothing)
{
    const struct span both =
        joined(FORGE_FATBIN({.kind = FORGED_PTX, .sm = 80, .payload = forge_kernel("kept")}),
               forge_fatbin(NULL, 0));
    const char *path = write_temporary("pruned", both);
    assert_contains(out_of(0, gpudig("compat %s --gpu sm_90", path)),
                    "the driver loads sm_80 PTX (1 object); 1 part has no image for this GPU");
    assert_contains(out_of(1, gpudig("check %s --gpu sm_90", path)), "is empty");
    assert_contains(out_of(0, gpudig("check %s --gpu sm_90 --family kept", path)), "check passed");
}

/* An archive for each processor, as ROCm writes them. Each lacks the other's entry. */
static const char *split_tree(void)
{
    const char *top = temporary_path("tree");
    out_of(0, run_shell("rm -rf %s; mkdir -p %s/lib %s/.kpack", top, top, top));
    write_temporary("tree/lib/libdemo.so", fixture("amd/split.so"));
    struct sample archive = sample_file("amd/plain.kpack");
    sample_patch(archive, SPAN("\xd9\x0dgfx11-generic"), SPAN("\xd9\x0dgfx90a:xnack-"));
    write_temporary("tree/.kpack/demo_gfx90a.kpack", sample_bytes(archive));
    archive = sample_file("amd/plain.kpack");
    sample_patch(archive, SPAN("\xd9\x06gfx90a"), SPAN("\xd9\x06gfx908"));
    write_temporary("tree/.kpack/demo_gfx1100.kpack", sample_bytes(archive));
    return top;
}

TEST(the_archives_of_a_folder_are_one_choice)
{
    const char *top = split_tree();
    assert_string_equal(err_of(0, gpudig("check %s --gpu gfx1100 --gpu gfx90a", top)), "");
    assert_string_equal(rows_of(0, "compat %s --gpu gfx90a:xnack- --columns image,member", top),
                        "gfx90a:xnack-,lib/libdemo.so\n");
    assert_contains(out_of(1, gpudig("check %s --gpu gfx942", top)), "0 pass, 1 fail");
}

TEST(a_reference_leads_to_its_own_code_only)
{
    const char *top = split_tree();
    struct sample other = sample_file("amd/plain.kpack");
    sample_patch(other, SPAN("libdemo.so"), SPAN("libelse.so"));
    write_temporary("tree/.kpack/demo_all.kpack", sample_bytes(other));
    assert_contains(out_of(0, gpudig("check %s/lib/libdemo.so --gpu gfx1100", top)),
                    "1 pass, 0 fail");
    assert_contains(out_of(0, gpudig("check %s --gpu gfx1100", top)), "2 pass, 0 fail");
    out_of(0, run_shell("rm %s/.kpack/demo_gfx*", top));
    assert_contains(err_of(3, gpudig("check %s --gpu gfx1100", top)), "has moved");
}

TEST(what_the_splitter_leaves_behind_is_no_damage)
{
    const struct sample library = sample_file("amd/split.so");
    const struct node *section = find_node(sample_open(library), KIND_SECTION, ".hip_fatbin", NULL);
    sample_put(library, extent_end(section->at) - 8, 0x0123456789abcdef, 8);
    assert_outline(sample_open(library), "elf(kpack unsupported)");
}

TEST(a_failure_names_its_file_and_a_partial_count_says_so)
{
    assert_contains(out_of(1, gpudig("check nvidia/demo.cubin amd/v5.co --gpu sm_90")),
                    "amd/v5.co");
    assert_contains(out_of(0, gpudig("tree nvidia/demo.so --depth 2")), "4+ objects");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(each_kind_of_unread_part_stops_the_gates),
        SAMPLE_TEST(nothing_but_an_unread_part_is_neither_yes_nor_no),
        SAMPLE_TEST(opaque_code_is_compared_by_its_bytes),
        SAMPLE_TEST(an_emptied_fatbin_counts_and_loads_nothing),
        SAMPLE_TEST(the_archives_of_a_folder_are_one_choice),
        SAMPLE_TEST(a_reference_leads_to_its_own_code_only),
        SAMPLE_TEST(what_the_splitter_leaves_behind_is_no_damage),
        SAMPLE_TEST(a_failure_names_its_file_and_a_partial_count_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
