/* The packager's answers: ranges of GPUs, what a release changes, and where a package's bytes go.
 */
#include <ctype.h>
#include <stdlib.h>
#include <zstd.h>

#include "tests/harness/command.h"
#include "tests/harness/forge.h"
#include "tests/harness/forge_tar.h"

#define BY_SUPPORT "diff %s %s --by support "

/* One kernel, as PTX of that version. */
static struct span kernel_for(const char *name, unsigned sm, const char *version)
{
    return span_of(print(".version %s\n.target sm_%u\n.address_size 64\n"
                         ".entry %s(.param .u64 p) { st.global.u32 [p], 1; ret; }\n",
                         version, sm, name));
}

static struct span ptx_for(unsigned sm, const char *version)
{
    return kernel_for("k", sm, version);
}

/* A fatbin for each letter of `names`, for the GPUs from sm_80; or from sm_90, for a capital. */
static struct span library_of(const char *names, const char *version)
{
    struct text library = {.arena = test_arena()};
    for (const char *name = names; *name; name++) {
        const unsigned sm = isupper(*name) ? 90 : 80;
        const struct span ptx = kernel_for(print("%c", tolower(*name)), sm, version);
        text_add(&library, FORGE_FATBIN({FORGED_PTX, sm, ptx, CODEC_NONE, 0}));
    }
    return text_span(&library);
}

static const char *package(const char *name, struct members members)
{
    return write_temporary(name, forge_tar(members));
}

TEST(each_range_of_gpus_has_its_driver_and_what_it_lacks)
{
    const char *path = write_temporary("k.ptx", ptx_for(80, "8.2"));
    const char *rows =
        rows_of(0, "support %s --by range --columns gpus,verdict,least_driver,absent", path);
    assert_contains(rows, "sm_72, sm_75\",no,,1\n");
    assert_contains(rows, "\n\"sm_80, sm_86, sm_87, sm_89, sm_90\",jit,535,0\n");
    assert_contains(rows, "\n\"sm_100, sm_101, sm_120\",jit,570,0\n");
    assert_contains(out_of(0, gpudig("support %s", path)), "sm_80 to sm_90 (not sm_88) ");
    assert_contains(out_of(0, gpudig("support %s", path)), "sm_50 to sm_75 ");
    assert_int_equal(count_of(rows_of(0, "support %s", path), "\n"), 1);
}

TEST(a_gpu_is_repeated_as_it_was_typed)
{
    assert_contains(out_of(0, gpudig("support nvidia/tiny.fatbin --gpu T4")), "T4 (sm_75)");
    assert_string_equal(rows_of(0, "support nvidia/tiny.fatbin --gpu T4 --columns gpu,gpu_name"),
                        "sm_75,T4\n");
}

static const char *without_section_table(const char *name)
{
    enum { TABLE_OFFSET = 0x28, TABLE_COUNTS = 0x3c };
    const struct span whole = fixture(name);
    uint8_t *bytes = memcpy(arena_allocate(test_arena(), whole.size, 1), whole.data, whole.size);
    memset(bytes + TABLE_OFFSET, 0, sizeof(uint64_t));
    memset(bytes + TABLE_COUNTS, 0, sizeof(uint32_t));
    return write_temporary("bare.so", (struct span){bytes, whole.size});
}

TEST(kernels_compiled_at_run_time_get_a_row)
{
    static const char *const cases[][2] = {
        {"host/calls-nvrtc.so", "NVRTC 12 (libnvrtc.so.12)"},
        {"host/calls-nvrtc.dll", "NVRTC 13 (nvrtc64_130_0.dll)"},
        {"host/loads-opencl.so", "OpenCL (libOpenCL.so.1)"},
        {"host/calls-nvrtc.obj", "NVRTC"},
        {"host/calls-opencl-il.so", "OpenCL"},
        {"host/nvrtc-binding.so", "NVRTC"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_string_equal(
            rows_of(3, "support %s --gpu H100 --columns verdict,reason", cases[i][0]),
            print(",\"compiled at run time, by %s\"\n", cases[i][1]));
        assert_contains(err_of(3, gpudig("kernels %s", cases[i][0])), cases[i][1]);
        assert_contains(out_of(3, gpudig("compat %s", cases[i][0])), cases[i][1]);
        assert_contains(err_of(3, gpudig("diff %s %s", cases[i][0], cases[i][0])), "run time");
    }
    assert_string_equal(
        rows_of(0, "support host/calls-nvrtc.so nvidia/tiny.fatbin --gpu T4 --columns verdict"),
        "native\n\n");
    const char *library = write_temporary("libnvrtc.so.12", fixture("host/calls-nvrtc.so"));
    assert_contains(err_of(1, gpudig("kernels %s", library)), "no GPU code");
    for (size_t i = 0; i < 3; i += 2)
        assert_contains(err_of(3, gpudig("kernels %s", without_section_table(cases[i][0]))),
                        cases[i][1]);
    const char *const shims[] = {"host/shim.so", "host/shim.obj",
                                 without_section_table("host/shim.so")};
    for (size_t i = 0; i < COUNT(shims); i++)
        assert_contains(err_of(1, gpudig("kernels %s", shims[i])), "no GPU code");
}

#define DRIVERS_ENTRY "clIcdGetPlatformIDsKHR"

TEST(a_compiler_is_found_among_any_amount_of_constants)
{
    enum { TABLE_OFFSET = 0x28, RODATA_EXTENT = 6 * 64 + 0x18 };
    const struct span program = fixture("host/loads-opencl.so"),
                      names = SPAN("clCreateProgramWithSource\0libOpenCL.so.1\0");
    for (size_t before_end = 0; before_end <= names.size; before_end += 10) {
        const struct extent constants = {program.size, 17 * MIB - before_end + names.size};
        uint8_t *bytes = arena_allocate(test_arena(), extent_end(constants), 1);
        memcpy(bytes, program.data, program.size);
        memcpy(bytes + extent_end(constants) - names.size, names.data, names.size);
        uint64_t table;
        memcpy(&table, bytes + TABLE_OFFSET, sizeof table);
        memcpy(bytes + table + RODATA_EXTENT, &constants, sizeof constants);
        const char *path = write_temporary("large.so", (struct span){bytes, extent_end(constants)});
        assert_contains(err_of(3, gpudig("kernels %s", path)), "OpenCL (libOpenCL.so.1)");
        memcpy(bytes + program.size, DRIVERS_ENTRY, sizeof DRIVERS_ENTRY);
        path = write_temporary("driver.so", (struct span){bytes, extent_end(constants)});
        assert_contains(err_of(1, gpudig("kernels %s", path)), "no GPU code");
    }
}

TEST(a_release_is_worse_if_it_loses_a_gpu_or_needs_a_newer_driver)
{
    const char *old = write_temporary("old.ptx", ptx_for(80, "8.2")),
               *fewer = write_temporary("fewer.ptx", ptx_for(89, "8.2")),
               *newer = write_temporary("newer.ptx", ptx_for(80, "8.4"));
    const char *columns = "--columns worse,gpus_lost,gpus_gained,old_least_driver,new_least_driver";
    assert_string_equal(rows_of(0, BY_SUPPORT "%s", old, old, columns), "false,,,535,535\n");
    assert_contains(rows_of(1, BY_SUPPORT "%s", old, fewer, columns), "true,\"sm_80, sm_86, sm_87");
    assert_contains(rows_of(0, BY_SUPPORT "%s", fewer, old, columns),
                    "false,,\"sm_80, sm_86, sm_87");
    assert_string_equal(rows_of(1, BY_SUPPORT "%s", old, newer, columns), "true,,,535,550\n");
    assert_contains(out_of(1, gpudig(BY_SUPPORT, old, newer)),
                    "on sm_80 to sm_90 (not sm_88) it needs driver 550, not 535");
    assert_string_equal(rows_of(0, BY_SUPPORT "--where 'growth_bytes > 0'", old, newer), "");
    assert_contains(err_of(2, gpudig(BY_SUPPORT "--target sm_80", old, newer)), "whole programs");

    const char *snapshot = temporary_path("old.snap");
    out_of(0, gpudig("snapshot %s -o %s", old, snapshot));
    assert_string_equal(rows_of(0, BY_SUPPORT "%s", snapshot, old, columns), "false,,,535,535\n");
    assert_string_equal(rows_of(1, BY_SUPPORT "%s", snapshot, newer, columns), "true,,,535,550\n");
}

TEST(programs_are_paired_by_their_paths_without_versions)
{
    const struct span wide = ptx_for(80, "8.2"), narrow = ptx_for(89, "8.2");
    const char *old = package("old.tar", MEMBERS({"x-1.9/avx/libx.so.1", .bytes = wide},
                                                 {"x-1.9/sse/libx.so.1", .bytes = narrow},
                                                 {"x.libs/liby-0a1b2c3d.so", .bytes = wide},
                                                 {"gone.so", .bytes = library_of("g", "8.2")})),
               *new = package("new.tar", MEMBERS({"x-2.0/sse/libx.so.2", .bytes = narrow},
                                                 {"x-2.0/avx/libx.so.2", .bytes = narrow},
                                                 {"x.libs/liby-ffee0011.so", .bytes = wide},
                                                 {"fresh.so", .bytes = wide}));
    assert_string_equal(
        rows_of(1, BY_SUPPORT "--sort member --columns member,change,worse", old, new),
        "fresh.so,added,false\ngone.so,removed,true\nx-2.0/avx/libx.so.2,kept,true\n"
        "x-2.0/sse/libx.so.2,kept,false\nx.libs/liby-ffee0011.so,kept,false\n");
    const char *table = out_of(0, gpudig("summary %s --by file", new));
    assert_contains(table, "\navx/libx.so.2 ");
    assert_contains(table, "\nfresh.so ");
}

TEST(kernels_are_followed_through_renames_splits_and_merges)
{
    static const struct {
        const char *old[2], *new[3], *version, *details;
        int status;
    } cases[] = {
        {{"abc", "d"}, {"", "d", "abc"}, "8.2", "its kernels are now in other programs", 0},
        {{"abc", ""}, {"", "ab", "c"}, "8.2", "its kernels are now in other programs", 0},
        {{"ab", "c"}, {"abc", "", ""}, "8.2", "its kernels are now in other programs", 0},
        {{"abc", "d"}, {"ab", "d", "c"}, "8.2", "", 0},
        {{"abc", "dC"}, {"ab", "dC", ""}, "8.2", "", 0}, /* the other's copy is not this one */
        {{"abc", "d"}, {"ab", "d", "C"}, "8.2", "c no longer loads on sm_80", 1},
        {{"abc", ""}, {"abC", "", ""}, "8.2", "c no longer loads on sm_80", 1},
        {{"ab", "c"}, {"abC", "", ""}, "8.2", "its kernels are now in other programs", 1},
        {{"a", "b"}, {"", "b", "aXYZ"}, "8.2", "its kernels are now in other programs", 1},
        {{"abc", "cd"}, {"", "cd", ""}, "8.2", "", 1},
        {{"abc", ""}, {"", "ab", "c"}, "8.4", "it needs driver 550, not 535", 1},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *const *was = cases[i].old, *const *is = cases[i].new,
                          *version = cases[i].version;
        const char *old = package("old.tar", MEMBERS({"x.so", .bytes = library_of(was[0], "8.2")},
                                                     {"y.so", .bytes = library_of(was[1], "8.2")})),
                   *new =
                       package("new.tar", MEMBERS({"x.so", .bytes = library_of(is[0], version)},
                                                  {"y.so", .bytes = library_of(is[1], version)},
                                                  {"z.so", .bytes = library_of(is[2], version)}));
        assert_contains(rows_of(cases[i].status, BY_SUPPORT "--columns details", old, new),
                        cases[i].details);
    }
}

TEST(files_of_one_name_have_their_own_changes)
{
    const struct span both = library_of("ab", "8.2"), one = library_of("a", "8.2");
    const char *old = package("old.tar",
                              MEMBERS({"lib/avx/libx.so.1", .bytes = both},
                                      {"lib/sse/libx.so.1", .bytes = both},
                                      {"lib/neon/libx.so.1", .bytes = both},
                                      {"c.cpython-311.so", .bytes = library_of("cd", "8.2")})),
               *new = package("new.tar",
                              MEMBERS({"lib/avx/libx.so.2", .bytes = one},
                                      {"lib/sse/libx.so.2", .bytes = one},
                                      {"lib/neon/libx.so.2", .bytes = both},
                                      {"c.cpython-312.so", .bytes = library_of("c", "8.2")}));
    assert_string_equal(
        rows_of(1, "diff %s %s --by file --sort name --columns name,removed", old, new),
        "avx/libx.so,1\nc.cpython-312.so,1\nsse/libx.so,1\n");
    assert_string_equal(rows_of(0, "diff %s %s --by file", old, old), "");
}

TEST(code_for_one_setting_of_xnack_loses_the_other)
{
    enum { FLAGS = 48, XNACK_ANY = 1, XNACK_OFF = 2, XNACK_BITS = 3 };
    const struct span object = fixture("amd/demo.co");
    uint8_t *bytes = memcpy(arena_allocate(test_arena(), object.size, 1), object.data, object.size);
    bytes[FLAGS + 1] = (uint8_t)((bytes[FLAGS + 1] & ~XNACK_BITS) | XNACK_ANY);
    const char *any = write_temporary("any.co", (struct span){bytes, object.size});
    bytes[FLAGS + 1] = (uint8_t)((bytes[FLAGS + 1] & ~XNACK_BITS) | XNACK_OFF);
    const char *off = write_temporary("off.co", (struct span){bytes, object.size});
    assert_contains(rows_of(1, BY_SUPPORT "--columns gpus_lost", any, off), ":xnack+\n");
    assert_contains(rows_of(0, BY_SUPPORT "--columns gpus_gained", off, any), ":xnack+\n");
}

TEST(losing_code_that_is_not_judged_passes_no_gate)
{
    const struct member kept = {"k.ptx", .bytes = ptx_for(80, "8.2")};
    const char *new = package("plain.tar", MEMBERS(kept));
    static const char *const others[] = {"intel/dg2.zebin", "host/calls-nvrtc.so"};
    for (size_t i = 0; i < COUNT(others); i++) {
        const char *old =
            package("more.tar", MEMBERS(kept, {"other.so", .bytes = fixture(others[i])}));
        assert_contains(err_of(3, gpudig(BY_SUPPORT "--format csv", old, new)), "is unknown");
        out_of(0, gpudig(BY_SUPPORT, old, old));
    }
}

TEST(an_import_library_is_no_damaged_dll)
{
    const char *path = package(
        "win.tar",
        MEMBERS({"k.ptx", .bytes = ptx_for(80, "8.2")},
                {"x.lib",
                 .bytes = SPAN("!<arch>\n"
                               "x.dll/          0           0     0     644     28        `\n"
                               "\0\0\xff\xff\0\0\x64\x86\0\0\0\0\x08\0\0\0\0\0\4\0f\0x.dll\0")}));
    assert_string_equal(rows_of(0, "support %s --gpu A100 --columns verdict", path), "jit\n");
}

TEST(the_files_add_up_to_the_package)
{
    static const char *const paths[] = {"packages/demo.conda", "packages/demo.deb",
                                        "packages/oci.tar",    "packages/gnu.tgz",
                                        "host/wheel.zip",      "nvidia/tiny.fatbin"};
    for (size_t i = 0; i < COUNT(paths); i++) {
        uint64_t sum = 0;
        const char *rows = rows_of(0, "size %s --by file --columns stored_bytes", paths[i]);
        for (const char *row = rows; *row; row = strchr(row, '\n') + 1)
            sum += strtoull(row, NULL, 10);
        assert_int_equal(sum, fixture(paths[i]).size);
    }
    assert_contains(
        rows_of(0, "size host/wheel.zip --by file --columns member,gpu_bytes,installed_bytes"),
        "package/README,0,18\n");
    assert_contains(out_of(0, gpudig("size packages/oci.tar --by file")),
                    "replaced.so (deleted by a later layer)");
    const char *host_only = write_temporary(
        "host.tar.zst",
        forge_zstd(forge_tar(MEMBERS({"a", .bytes = fixture("host/calls-nvrtc.so")}))));
    assert_contains(out_of(3, gpudig("size %s --by file", host_only)), "~stored");
}

TEST(a_file_whose_share_rounds_to_nothing_has_a_row)
{
    const struct span zeros = {arena_allocate(test_arena(), MIB, 1), MIB};
    const char *path = write_temporary(
        "tiny.tar.zst", forge_zstd(TAR({"tiny", .bytes = SPAN("p")}, {"zeros", .bytes = zeros},
                                       {"k.ptx", .bytes = ptx_for(80, "8.2")})));
    assert_contains(
        rows_of(0, "size %s --by file --columns member,stored_bytes,installed_bytes", path),
        "tiny,0,1\n");
}

static uint64_t figure_of(const char *path, const char *key)
{
    return strtoull(
        rows_of(0, "size %s --by saving --where 'name ~ \"zstd\"' --columns %s", path, key), NULL,
        10);
}

static struct span download_of(struct span fatbin)
{
    return forge_zstd(forge_tar(
        MEMBERS({"a.fatbin", .bytes = fatbin}, {"blank", .bytes = repeated(SPAN(" "), 100000)})));
}

TEST(the_saving_from_compression_is_near_a_rebuild)
{
    const struct span cubin = fixture("nvidia/demo.cubin");
    uint8_t *room = arena_allocate(test_arena(), cubin.size, 1);
    const struct span packed = {room, ZSTD_compress(room, cubin.size, cubin.data, cubin.size, 22)};
    const struct span before = FORGE_FATBIN({FORGED_CUBIN, 90, cubin, CODEC_LZ4, 0}),
                      after = FORGE_FATBIN({FORGED_CUBIN, 90, packed, CODEC_ZSTD, cubin.size});
    const char *path = write_temporary("x.tar.zst", download_of(before));
    const uint64_t installed = before.size - after.size,
                   saved = download_of(before).size - download_of(after).size;
    assert_in_range(figure_of(path, "installed_saved_bytes"), installed * 3 / 4, installed * 5 / 4);
    assert_in_range(figure_of(path, "saved_bytes"), saved * 3 / 4, saved * 5 / 4);
    assert_int_equal(figure_of(write_temporary("y.tar.zst", download_of(after)), "saved_bytes"), 0);
}

TEST(a_bundle_is_compressed_as_a_whole)
{
    const struct span bundle = fixture("amd/demo.hipfb");
    const uint64_t after = forge_zstd(bundle).size;
    const char *path = write_temporary("x.hipfb", bundle);
    const uint64_t objects =
        strtoull(rows_of(0, "summary %s --by file --columns stored_bytes", path), NULL, 10);
    assert_in_range(objects - figure_of(path, "saved_bytes"), after * 3 / 4, after * 5 / 4);
}

TEST(a_fatbin_that_is_compressed_only_by_its_package_can_be_smaller)
{
    const struct span fatbin =
        FORGE_FATBIN({FORGED_CUBIN, 90, fixture("nvidia/demo.cubin"), CODEC_NONE, 0});
    assert_int_equal(
        figure_of(write_temporary("x.fatbin.zst", forge_zstd(fatbin)), "installed_saved_bytes"),
        figure_of(write_temporary("x.fatbin", fatbin), "saved_bytes"));
}

static struct span noise_of(size_t size, unsigned symbols)
{
    uint8_t *bytes = arena_allocate(test_arena(), size, 1);
    uint64_t seed = symbols;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)('a' + (next_random(&seed) >> 20) % symbols);
    return (struct span){bytes, size};
}

static uint64_t stored_of(const char *path, const char *member)
{
    return strtoull(rows_of(0,
                            "size %s --by file --where 'member == \"%s\"' --columns stored_bytes",
                            path, member),
                    NULL, 10);
}

TEST(a_file_takes_of_a_download_what_leaving_it_out_saves)
{
    static const size_t sizes[] = {40000, 6 * MIB}; /* a small stream is cut more finely */
    for (size_t i = 0; i < COUNT(sizes); i++) {
        const struct span noise = noise_of(sizes[i], 256), text = noise_of(sizes[i], 4),
                          blank = repeated(SPAN(" "), sizes[i]);
        const struct span all =
            forge_zstd(TAR({"a", .bytes = noise}, {"b", .bytes = blank}, {"c", .bytes = text},
                           {"k.ptx", .bytes = ptx_for(80, "8.2")}));
        const uint64_t of_noise = forge_zstd(noise).size, of_text = forge_zstd(text).size;
        const char *path = write_temporary("x.tar.zst", all);
        assert_in_range(stored_of(path, "a"), of_noise * 9 / 10, of_noise * 11 / 10);
        assert_in_range(stored_of(path, "b"), 0, all.size / 50);
        assert_in_range(stored_of(path, "c"), of_text * 9 / 10, of_text * 11 / 10);
    }
}

static const char *two_libraries(const char *name, const char *const members[2], const char *first,
                                 const char *second)
{
    return package(name, MEMBERS({members[0], .bytes = library_of(first, "8.2")},
                                 {members[1], .bytes = library_of(second, "8.2")}));
}

TEST(one_copy_of_a_library_does_not_stand_for_another)
{
    static const char *const names[][2] = {{"avx/libx.so", "sse/libx.so"},
                                           {"libx_avx.so", "libx_sse.so"}};
    const char *columns = "--sort change --columns change,name,target,program,worse";
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *sse = names[i][1];
        const char *old = two_libraries("old.tar", names[i], "ab", "ab"),
                   *new = two_libraries("new.tar", names[i], "ab", "a");
        assert_string_equal(rows_of(1, "diff %s %s --where worse %s", old, new, columns),
                            print("removed,b,sm_80,%s,true\n", sse));
        assert_string_equal(rows_of(1, "diff %s %s %s", new, old, columns),
                            print("added,b,sm_80,%s,false\n", sse));
        assert_contains(out_of(1, gpudig("diff %s %s", old, new)), sse);

        const char *newer = two_libraries("newer.tar", names[i], "a", "A");
        assert_string_equal(rows_of(0, "compat %s --columns member,sm_80,sm_90", newer),
                            print("%s,j,\n%s,,j\n", names[i][0], sse));
        assert_contains(out_of(0, gpudig("compat %s", newer)), sse);

        /* A kernel may move to another library, but not to a variant of its own. */
        out_of(i ? 0 : 1,
               gpudig("diff %s %s", new, two_libraries("moved.tar", names[i], "a", "ab")));
    }
}

TEST(a_library_that_has_lost_the_selected_target_keeps_its_partner)
{
    const char *old = two_libraries("old.tar", (const char *[]){"avx/libx.so", "sse/libx.so"}, "a",
                                    "a"),
               *new = package("new.tar", MEMBERS({"avx/libx.so", .bytes = library_of("a", "8.2")},
                                                 {"sse/libx.so", .bytes = library_of("A", "8.2")},
                                                 {"avx/liby.so", .bytes = library_of("a", "8.2")}));
    assert_string_equal(
        rows_of(1, "diff %s %s --target sm_80 --sort change --columns change,program", old, new),
        "added,liby.so\nremoved,sse/libx.so\n");

    const char *apart =
        two_libraries("apart.tar", (const char *[]){"80/libx.so", "90/libx.so"}, "a", "A");
    assert_string_equal(
        rows_of(0, "diff %s --old-target sm_80 --new-target sm_90 --where 'change == \"removed\"'",
                apart),
        "");
}

/* The rows for libraries a, b and c. One with no bytes is left out. */
static const char *changes_among(int status, const struct span old[3], const struct span new[3])
{
    const char *paths[2];
    for (size_t side = 0; side < COUNT(paths); side++) {
        const struct span *bytes = side ? new : old;
        paths[side] =
            package(side ? "new.tar" : "old.tar",
                    MEMBERS({"liba.so", .bytes = bytes[0]}, {"libb.so", .bytes = bytes[1]},
                            {"libc.so", .bytes = bytes[2]}));
    }
    return rows_of(status, "diff %s %s --sort program --columns change,name,program", paths[0],
                   paths[1]);
}

#define LIBRARIES(...) ((const struct span[3]){__VA_ARGS__})

TEST(a_library_s_data_is_not_compared_with_that_of_another)
{
    struct span with[2];
    for (size_t i = 0; i < COUNT(with); i++) {
        const struct span ptx = forge_ptx(print(
            ".const .u32 t = %zu;\n.entry k() { .reg .u32 r; ld.const.u32 r, [t]; ret; }", i));
        with[i] = FORGE_FATBIN({FORGED_PTX, 80, ptx, CODEC_NONE, 0});
    }
    assert_string_equal(changes_among(1, LIBRARIES(with[0], with[0], with[1]),
                                      LIBRARIES(with[0], with[1], with[1])),
                        "changed,k,libb.so\n");
}

TEST(each_library_s_opaque_objects_are_compared)
{
    enum { LTO_IR = 8 };
    const struct span none = {0}, k = library_of("k", "8.2"),
                      x = FORGE_FATBIN(
                          {(enum forged_kind)LTO_IR, 90, SPAN("one unit"), CODEC_NONE, 0}),
                      y = FORGE_FATBIN(
                          {(enum forged_kind)LTO_IR, 90, SPAN("another."), CODEC_NONE, 0});
    assert_string_equal(changes_among(1, LIBRARIES(x, x, y), LIBRARIES(x, y, y)),
                        "changed,sm_90 LTO IR,libb.so\n");
    assert_string_equal(changes_among(1, LIBRARIES(x, joined(x, k)), LIBRARIES(x, k)),
                        "removed,sm_90 LTO IR,libb.so\n");
    assert_string_equal(changes_among(0, LIBRARIES(x, y), LIBRARIES(none, y, x)), "");
    assert_string_equal(changes_among(0, LIBRARIES(x, y), LIBRARIES(none, joined(x, y))), "");
}

TEST(merging_libraries_loses_no_kernel_that_both_had)
{
    const struct span ek = library_of("ek", "8.2"), em = library_of("em", "8.2"),
                      ekm = library_of("ekm", "8.2"), none = {0};
    assert_string_equal(changes_among(0, LIBRARIES(ek, em), LIBRARIES(none, ekm)), "");
    assert_string_equal(changes_among(0, LIBRARIES(none, ekm), LIBRARIES(ek, em)), "");
    assert_string_equal(changes_among(1, LIBRARIES(ek, ekm), LIBRARIES(none, ekm)),
                        "removed,e,liba.so\nremoved,k,liba.so\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_range_of_gpus_has_its_driver_and_what_it_lacks),
        cmocka_unit_test(a_gpu_is_repeated_as_it_was_typed),
        cmocka_unit_test(kernels_compiled_at_run_time_get_a_row),
        cmocka_unit_test(a_compiler_is_found_among_any_amount_of_constants),
        cmocka_unit_test(a_release_is_worse_if_it_loses_a_gpu_or_needs_a_newer_driver),
        cmocka_unit_test(programs_are_paired_by_their_paths_without_versions),
        cmocka_unit_test(kernels_are_followed_through_renames_splits_and_merges),
        cmocka_unit_test(files_of_one_name_have_their_own_changes),
        cmocka_unit_test(code_for_one_setting_of_xnack_loses_the_other),
        cmocka_unit_test(losing_code_that_is_not_judged_passes_no_gate),
        cmocka_unit_test(an_import_library_is_no_damaged_dll),
        cmocka_unit_test(the_files_add_up_to_the_package),
        cmocka_unit_test(a_file_whose_share_rounds_to_nothing_has_a_row),
        cmocka_unit_test(the_saving_from_compression_is_near_a_rebuild),
        cmocka_unit_test(a_bundle_is_compressed_as_a_whole),
        cmocka_unit_test(a_fatbin_that_is_compressed_only_by_its_package_can_be_smaller),
        cmocka_unit_test(a_file_takes_of_a_download_what_leaving_it_out_saves),
        cmocka_unit_test(one_copy_of_a_library_does_not_stand_for_another),
        cmocka_unit_test(a_library_that_has_lost_the_selected_target_keeps_its_partner),
        cmocka_unit_test(a_library_s_data_is_not_compared_with_that_of_another),
        cmocka_unit_test(each_library_s_opaque_objects_are_compared),
        cmocka_unit_test(merging_libraries_loses_no_kernel_that_both_had),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
