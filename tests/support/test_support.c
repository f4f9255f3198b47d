/* Will it run, and what would make it smaller. */
#include "tests/harness/command.h"
#include "tests/harness/forge.h"
#include "tests/harness/sample.h"

#include "src/gpus/gpus.h"
#include "src/gpus/releases.h"

#define VERDICT "--columns verdict,least_cuda,least_driver,kernels,absent"

TEST(gives_one_verdict_for_each_gpu)
{
    assert_string_equal(rows_of(0, "support nvidia/tiny.fatbin --gpu T4 " VERDICT),
                        "native,13.0,580,1,0\n");
    assert_string_equal(rows_of(0, "support nvidia/tiny.fatbin --gpu H100 " VERDICT),
                        "jit,13.0,580,1,0\n");
    assert_string_equal(rows_of(1, "support nvidia/tiny.fatbin --gpu V100 " VERDICT), "no,,,0,1\n");
    assert_string_equal(rows_of(1, "support nvidia/tiny.fatbin --gpu MI300X --columns reason"),
                        "it has no AMD code\n");
    assert_string_equal(
        rows_of(1, "support nvidia/tiny.fatbin --gpu '7.0;7.5 8.6+PTX' --columns gpu,verdict"),
        "sm_70,no\nsm_75,native\nsm_86,jit\n");
}

TEST(code_that_names_no_gpu_is_judged_on_all_of_its_vendor)
{
    const char *spirv =
        write_temporary("spirv.hipfb", forge_bundle_for("hip-spirv64-amd-amdhsa--amdgcnspirv",
                                                        fixture("spirv/tuned.spv")));
    assert_contains(rows_of(0, "support %s --columns jit_gpus", spirv), "gfx90a, gfx90c, gfx940");
    assert_string_equal(rows_of(0, "support %s --by range --columns verdict,kernels", spirv),
                        "jit,1\n");
    assert_contains(out_of(0, gpudig("support %s", spirv)), " gfx600 to gfx1310 ");
    assert_contains(out_of(1, gpudig("diff %s amd/v3.ccob --by support", spirv)),
                    "gfx600 to gfx909, gfx90c to gfx1310");

    const char *damaged = write_temporary(
        "damaged.ptx", SPAN(".version 8.0\n.target sm_x\n.address_size 64\n.entry k() { ret; }\n"));
    assert_string_equal(rows_of(3, "support %s --by range --columns verdict,absent", damaged),
                        ",\n");
}

static const char *ptx_module(uint32_t sm, size_t kernels)
{
    const char *text = print(".version 8.2\n.target sm_%u\n.address_size 64\n", sm);
    for (size_t i = 0; i < kernels; i++)
        text = print("%s.entry k%u_%zu() { ret; }\n", text, sm, i);
    return text;
}

/* One program, with one kernel for sm_70 and so many for sm_80. */
static const char *program_with(size_t kernels)
{
    const char *first = ptx_module(70, 1), *second = ptx_module(80, kernels);
    const char *bytes = print("data%c%s%c%s", 0, first, 0, second);
    return write_temporary(
        print("program%zu", kernels),
        (struct span){(const uint8_t *)bytes, strlen(first) + strlen(second) + 7});
}

TEST(the_driver_must_know_the_code_and_the_gpu)
{
    const char *path = program_with(1);
    assert_string_equal(rows_of(0, "support %s --gpu A100 --driver 535.104.05 " VERDICT, path),
                        "jit,12.2,535,2,0\n");
    assert_string_equal(rows_of(1, "support %s --gpu A100 --driver 12.1 --columns reason", path),
                        "PTX 8.2 needs CUDA 12.2 (driver 535)\n");
    assert_string_equal(rows_of(1, "support %s --gpu B200 --driver 550 --columns reason", path),
                        "sm_100 needs CUDA 12.8 (driver 570)\n");
    assert_contains(out_of(1, gpudig("check nvidia/demo.cubin --gpu H100 --driver 575")),
                    "a cubin built with CUDA 13.0 needs CUDA 13.0 (driver 580)");
    assert_contains(err_of(2, gpudig("support %s --driver new", path)), "535");
    assert_contains(err_of(2, gpudig("compat %s --driver 535", path)), "needs --gpu");
}

TEST(reads_drivers_and_releases)
{
    static const struct {
        const char *text;
        uint32_t release;
    } cases[] = {
        {"535", 1202}, {"535.104.05", 1202},    {"536.25", 1202}, {"12.2", 1202}, {"12", 1200},
        {"470", 1104}, {"700", RELEASE_FUTURE}, {"300", 0},       {"535.x", 0},   {"", 0},
        {"1", 0}};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_int_equal(release_from_text(span_of(cases[i].text)), cases[i].release);
    assert_int_equal(release_for_cubins("CUDA 12.9"), 1200);
    assert_int_equal(release_for_cubins("CUDA 10.1"), 1001);
    assert_int_equal(release_for_cubins(NULL), 0);
}

TEST(reads_lists_of_gpus)
{
    assert_int_equal(gpus_from_text(test_arena(), SPAN("RTX 4090, Ampere;9.0a+PTX;")).count, 4);
    assert_int_equal(gpus_from_text(test_arena(), SPAN("gfx90a:xnack-;gfx942")).count, 2);
    assert_int_equal(gpus_from_text(test_arena(), SPAN("8.0;Voodoo")).count, 0);
}

TEST(with_no_gpu_it_says_which_are_served)
{
    const char *table = out_of(0, gpudig("support nvidia/tiny.fatbin"));
    assert_contains(table, " sm_80 to sm_121 (not sm_107)  ");
    assert_contains(table, "from sm_75 PTX 9.0");
    assert_contains(rows_of(0, "support amd/generic.co --columns native_gpus"), "gfx1100, gfx1101");
}

TEST(what_cuda_and_hip_do_not_load_is_not_judged)
{
    assert_string_equal(rows_of(3, "support spirv/demo.spv --gpu T4 " VERDICT), ",,,,\n");
    assert_contains(rows_of(3, "support nvidia/lto.fatbin --gpu H100 --columns verdict,reason"),
                    "opaque");
    assert_contains(out_of(3, gpudig("check nvidia/lto.fatbin --gpu H100")), "exclude it with");
    out_of(3, gpudig("check spirv/demo.spv --gpu H100"));
}

TEST(check_folds_a_common_cause_for_people_only)
{
    const char *path = program_with(60);
    const char *table = out_of(1, gpudig("check %s --gpu V100", path));
    assert_contains(table, "runs on V100: 60 kernels are absent; built for sm_80 PTX\n");
    assert_lacks(table, "k80_7");
    assert_int_equal(count_of(rows_of(1, "check %s --gpu V100", path), "\n"), 60);
}

TEST(savings_say_who_pays)
{
    const char *rows =
        rows_of(0, "size nvidia/tiny.fatbin --by saving --columns name,estimated,cost");
    assert_contains(rows, "compress fatbins with zstd,true,\"needs CUDA 12.4 (driver 550)");
    assert_contains(rows, "drop sm_75,false,sm_75: fall back to sm_75 PTX\n");
    assert_contains(rows, "and future GPUs: nothing loads");
    assert_contains(rows_of(0, "size nvidia/tiny.fatbin --by saving --columns name,saved_bytes"),
                    print("drop sm_75,%s", rows_of(0, "summary nvidia/tiny.fatbin --kind cubin "
                                                      "--columns stored_bytes")));
    assert_contains(rows_of(0, "size code/blur.cubin --by saving --columns name,saved_bytes"),
                    "drop the GPU debug sections,13");
    assert_lacks(rows_of(0, "size nvidia/rdc.o --by saving"), "relfatbin"); /* a link needs it */
    assert_contains(
        rows_of(0,
                "size nvidia/demo.cubin nvidia/demo.so nvidia/demo.o --by saving --columns name"),
        "identical kernels");
}

TEST(programs_have_their_compilers_and_compression)
{
    const char *columns = "--by file --columns member,kernels,compilers,compression --limit 1";
    assert_string_equal(rows_of(0, "summary packages/ustar.tar %s", columns),
                        "lib/libtiny.so.1,2,CUDA 13.0,\"none, zstd\"\n");
    assert_string_equal(
        rows_of(0, "size packages/ustar.tar --by file --where gpu_bytes --columns stored_bytes"),
        print("%zu\n%zu\n", fixture("nvidia/spill-before.cubin").size,
              fixture("nvidia/tiny.fatbin").size));
}

TEST(markdown_keeps_names_as_text)
{
    const char *path = write_temporary("@a|`b`<img>", fixture("nvidia/tiny.fatbin"));
    const char *table = out_of(0, GPUDIG("kernels", path, "--kind", "cubin", "--format", "markdown",
                                         "--columns", "name,registers,file"));
    assert_contains(table, "| name | registers | file |\n|---|--:|---|\n| store | 4 | `` /");
    assert_contains(table, "/@a\\|`b`<img> `` |\n");
    assert_contains(out_of(0, gpudig("tree nvidia/tiny.fatbin --format markdown")), "| `/o10` |");
    assert_contains(out_of(0, gpudig("kernels nvidia/demo.cubin --format markdown")),
                    "| `demo::exchange(float*)` |");
}

TEST(markdown_is_the_same_in_every_locale)
{
    const char *path = write_temporary("größe.fatbin", fixture("nvidia/tiny.fatbin"));
    const char *command = print("gpudig size %s --by file --format markdown", path);
    const char *plain = out_of(0, run_shell("LC_ALL=C %s", command));
    assert_contains(plain, "größe");
    assert_contains(plain, "█");
    assert_string_equal(plain, out_of(0, run_shell("LC_ALL=C.UTF-8 %s", command)));
}

TEST(programs_of_one_name_are_told_apart_under_a_long_path)
{
    char folder[221] = {0};
    memset(folder, 'd', sizeof folder - 1);
    static const char *const parts[] = {"", "/a", "/b"};
    for (size_t i = 0; i < COUNT(parts); i++) {
        assert_int_equal(mkdir(temporary_path(print("%s%s", folder, parts[i])), 0700), 0);
        if (i)
            write_temporary(print("%s%s/k.ptx", folder, parts[i]), forge_kernel("k"));
    }
    const char *table = out_of(0, gpudig("support %s --gpu A100", temporary_path(folder)));
    assert_contains(table, "\na/k.ptx ");
    assert_contains(table, "\nb/k.ptx ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_one_verdict_for_each_gpu),
        cmocka_unit_test(code_that_names_no_gpu_is_judged_on_all_of_its_vendor),
        cmocka_unit_test(the_driver_must_know_the_code_and_the_gpu),
        cmocka_unit_test(reads_drivers_and_releases),
        cmocka_unit_test(reads_lists_of_gpus),
        cmocka_unit_test(with_no_gpu_it_says_which_are_served),
        cmocka_unit_test(what_cuda_and_hip_do_not_load_is_not_judged),
        cmocka_unit_test(check_folds_a_common_cause_for_people_only),
        cmocka_unit_test(savings_say_who_pays),
        cmocka_unit_test(programs_have_their_compilers_and_compression),
        cmocka_unit_test(markdown_keeps_names_as_text),
        cmocka_unit_test(markdown_is_the_same_in_every_locale),
        cmocka_unit_test(programs_of_one_name_are_told_apart_under_a_long_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
