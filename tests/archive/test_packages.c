/* What people download gives the kernels that it gives once it is unpacked. */
#include "tests/harness/command.h"
#include "tests/harness/forge.h"
#include "tests/harness/sample.h"

#define KERNELS "--kind cubin --columns member,name"
#define LONG_NAME "-long-long-/libspill.so"

TEST(every_package_has_named_members)
{
    static const char *const packages[] = {"ustar.tar",   "gnu.tgz",    "pax.tar.xz",
                                           "pax.tar.bz2", "demo.conda", "demo.deb"};
    for (size_t i = 0; i < COUNT(packages); i++) {
        const char *rows = rows_of(0, "kernels packages/%s " KERNELS, packages[i]);
        assert_contains(rows, "lib/libtiny.so.1,store\n");
        assert_contains(rows, LONG_NAME ",mix\n");
        assert_int_equal(count_of(rows, "\n"), 3); /* the links add none */
    }
}

TEST(each_member_is_its_own_program)
{
    /* One library has the kernel for sm_75, and the other does not stand in for it. */
    const char *rows = rows_of(1, "support packages/gnu.tgz --gpu T4 --columns member,verdict");
    assert_contains(rows, "lib/libtiny.so.1,native\n");
    assert_contains(rows, LONG_NAME ",no\n");
    assert_int_equal(gpudig("check packages/ustar.tar --gpu T4").status, 1);
}

TEST(what_a_later_layer_deletes_or_replaces_does_not_count)
{
    const char *folder = temporary_path("layout");
    assert_int_equal(
        run_shell("mkdir %s && tar xf tests/fixtures/packages/oci.tar -C %s", folder, folder)
            .status,
        0);
    const char *const images[] = {"packages/oci.tar", "packages/docker.tgz", folder};
    for (size_t i = 0; i < COUNT(images); i++)
        assert_string_equal(rows_of(0, "kernels %s " KERNELS " --sort member,name", images[i]),
                            "lib/kept.so,store\nlib/replaced.so,clear\nlib/replaced.so,mix\n");
    assert_contains(out_of(0, gpudig("tree packages/oci.tar --all")), "lib/deleted.so");
}

TEST(an_id_leads_through_the_member_of_a_tar)
{
    assert_string_equal(rows_of(0, "kernels packages/ustar.tar --node /o1400/k3f8 --columns name"),
                        "mix\n");
    assert_contains(err_of(2, gpudig("kernels packages/ustar.tar --node /o1600/k3f8")),
                    "/o1600/k3f8");
}

TEST(a_download_that_is_cut_short_shows_what_came)
{
    const char *path =
        write_temporary("cut.tar", span_slice(fixture("packages/ustar.tar"), 0, 6000));
    assert_contains(rows_of(3, "kernels %s " KERNELS, path), "lib/libtiny.so.1,store\n");
    path = write_temporary("cut.tgz", span_slice(fixture("packages/gnu.tgz"), 0, 1800));
    assert_contains(rows_of(3, "kernels %s " KERNELS, path), "lib/libtiny.so.1,store\n");
}

/* Over what is decoded in memory. */
static const char *large_package(void)
{
    const char *folder = temporary_path("");
    assert_int_equal(run_shell("cp tests/fixtures/nvidia/tiny.fatbin %s && cd %s && "
                               "yes | head -c 20000000 > filler && "
                               "tar czf large.tgz filler tiny.fatbin",
                               folder, folder)
                         .status,
                     0);
    return temporary_path("large.tgz");
}

TEST(a_large_stream_goes_through_a_file_that_has_no_name)
{
    const char *package = large_package(), *spool = temporary_path("spool");
    assert_string_equal(out_of(0, run_shell("mkdir %s && export TMPDIR=%s && gpudig kernels %s "
                                            "--format csv " KERNELS " && ls -A %s",
                                            spool, spool, package, spool)),
                        "member,name\ntiny.fatbin,store\n");
    assert_contains(
        err_of(3, run_shell("export TMPDIR=%s/none; gpudig kernels %s", spool, package)),
        "set TMPDIR to another directory");
    assert_contains(err_of(3, run_shell("ulimit -f 1000; gpudig kernels %s", package)),
                    "File too large");
    assert_contains(err_of(3, gpudig("kernels %s --max-object 1M", package)), "--max-object");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_package_has_named_members),
        cmocka_unit_test(each_member_is_its_own_program),
        cmocka_unit_test(what_a_later_layer_deletes_or_replaces_does_not_count),
        cmocka_unit_test(an_id_leads_through_the_member_of_a_tar),
        cmocka_unit_test(a_download_that_is_cut_short_shows_what_came),
        cmocka_unit_test(a_large_stream_goes_through_a_file_that_has_no_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
