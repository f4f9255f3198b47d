/* Paths that an input names: links, members of thin archives, kpack archives, records and sources.
 */
#include <stdlib.h>
#include <unistd.h>

#include "src/code/source_file.h"
#include "src/codec/hashes.h"
#include "tests/harness/command.h"
#include "tests/harness/forge.h"

/* Runs a script in a new folder that holds `pkg/a.co` and `private/b.co`. */
static struct result in_folder(const char *script)
{
    const char *top = temporary_path("top");
    return run_shell("F=$PWD/tests/fixtures; rm -rf %s && mkdir -p %s/pkg %s/private && cd %s && "
                     "cp $F/amd/v5.co pkg/a.co && cp pkg/a.co private/b.co || exit\n"
                     "files() { gpudig kernels --columns file \"$@\"; }\n"
                     "gate() { gpudig check --gpu gfx90a \"$@\"; }\n"
                     "thin() { printf '!<thin>\\n%%-48s%%-10s`\\n%%s/\\n' // $((${#1} + 2)) $1\n"
                     "  [ $((${#1} %% 2)) = 0 ] || echo; printf '%%-48s%%-10s`\\n' /0 1; }\n%s",
                     top, top, top, top, script);
}

TEST(what_leads_out_is_named_and_stops_a_gate_until_it_is_typed)
{
    static const char *const ways_out[] = {
        "ln -s ../private pkg/lib64",
        "ln -s $PWD/private/b.co pkg/b.co",
        "ln -s .. pkg/up",
        "ln -s ../private/b.co pkg/x; ln -s x pkg/y",
        "thin ../private/b.co >pkg/x.a",
        "thin $PWD/private/b.co >pkg/x.a",
        "mkdir pkg2; mv private/b.co pkg2; ln -s ../pkg2/b.co pkg/b.co",
    };
    for (size_t i = 0; i < COUNT(ways_out); i++) {
        assert_string_equal(out_of(0, in_folder(print("%s; files pkg", ways_out[i]))),
                            "file\npkg/a.co\n");
        assert_contains(err_of(3, in_folder(print("%s; gate pkg", ways_out[i]))),
                        "was not followed");
        const struct result typed = in_folder(print("%s; gate pkg .", ways_out[i]));
        assert_contains(out_of(0, typed), "2 pass");
        assert_string_equal(typed.err, "");
    }
    assert_string_equal(out_of(0, in_folder("ln -s ../private pkg/lib64; files pkg pkg/lib64")),
                        "file\npkg/a.co\npkg/lib64/b.co\n");
}

TEST(a_thin_archive_reaches_only_its_own_folder)
{
    assert_string_equal(out_of(0, in_folder("thin private/b.co >x.a; files x.a")),
                        "file\nprivate/b.co\n");
    static const char *const ways_out[] = {"thin ../private/b.co >pkg/x.a",
                                           "ln -s ../private pkg/sub; thin sub/b.co >pkg/x.a",
                                           "export HOME=$PWD/pkg; thin a.co >pkg/x.a"};
    for (size_t i = 0; i < COUNT(ways_out); i++) {
        assert_contains(err_of(3, in_folder(print("%s; gate pkg/x.a", ways_out[i]))),
                        "was not followed");
        const struct result extracted =
            in_folder(print("%s; gpudig extract pkg/x.a --node $(gpudig tree pkg/x.a --format csv "
                            "--columns id | tail -n 1)",
                            ways_out[i]));
        assert_int_equal(extracted.out_size, 0);
        assert_contains(extracted.err, "was not followed");
    }
}

TEST(the_interpreter_of_a_python_environment_stops_no_gate)
{
    static const char venv[] = "mkdir pkg/bin; echo home = /usr/bin >pkg/pyvenv.cfg; "
                               "ln -s /bin/sh pkg/bin/python3.12; ln -s python3.12 pkg/bin/python";
    assert_string_equal(err_of(0, in_folder(print("%s; gate pkg", venv))), "");
    out_of(3, in_folder(print("%s; rm pkg/pyvenv.cfg; gate pkg", venv)));
    out_of(3, in_folder(print("%s; ln -s ../../private/b.co pkg/bin/tool; gate pkg", venv)));
}

TEST(git_s_history_is_no_part_of_a_folder)
{
    static const char *const stores[] = {".git/objects", ".git/lfs", ".git/modules/x/objects"};
    for (size_t i = 0; i < COUNT(stores); i++) {
        const char *keep = print("S=pkg/%s; mkdir -p $S; mv private/b.co $S", stores[i]);
        assert_contains(out_of(0, in_folder(print("%s; files pkg", keep))), "b.co");
        keep = print("%s; touch $S/../HEAD", keep);
        assert_string_equal(out_of(0, in_folder(print("%s; files pkg", keep))), "file\npkg/a.co\n");
        assert_contains(out_of(0, in_folder(print("%s; files $S", keep))), "b.co");
    }
}

TEST(a_kpack_reference_is_not_led_out_by_a_link)
{
    static const char split[] = "mkdir pkg/lib; cp $F/amd/split.so pkg/lib; rm pkg/a.co; "
                                "cp $F/amd/plain.kpack private/demo_secret.kpack";
    out_of(0, in_folder(print("%s; mv private pkg/.kpack; gate pkg/lib/split.so", split)));
    out_of(0, in_folder(print("%s; mv private pkg/.kpack; gate pkg/lib", split)));
    const char *message = err_of(
        3, in_folder(print("%s; ln -s ../private pkg/.kpack; gate pkg/lib/split.so", split)));
    assert_contains(message, "was not followed");
    assert_lacks(message, "secret");
}

TEST(tritons_record_is_not_led_out_by_a_link)
{
    static const char linked[] = "echo hunter2 >private/key; ln -s ../private/key pkg/a.json";
    const char *message = err_of(3, in_folder(print("%s; gate pkg/a.co", linked)));
    assert_contains(message, "was not followed");
    assert_lacks(message, "hunter2");
    assert_string_equal(err_of(0, in_folder("mkfifo pkg/a.json; gate pkg/a.co")), "");
}

/* ---- Sources ---- */

#define TEXT "x *= 2;\n"
enum { SAVED = 1000000000 };

static char *repository;

/* Goes to `work`, beside `other`. Each has the same text in k.cu and in .env. */
static int enter_project(void **state)
{
    (void)state;
    out_of(0, run_shell("cd %s && rm -rf work other && mkdir work other && printf '" TEXT "' | "
                        "tee work/k.cu work/.env other/k.cu other/.env && "
                        "touch -d @%d */k.cu */.env && cd work && mkfifo pipe.cu && "
                        "ln -s ../other out && ln -s .env env.cu",
                        temporary_path(""), SAVED));
    repository = getcwd(NULL, 0);
    return chdir(temporary_path("work"));
}

static int leave_project(void **state)
{
    (void)state;
    const int status = chdir(repository);
    free(repository);
    return status;
}

static struct source_text source(struct source_name name, const char *map)
{
    const struct source_maps maps = {&map, map != NULL, 1};
    struct source_text text = source_file_read(test_arena(), &name, &maps, SAVED);
    text.name = NULL;
    assert_int_equal(text.lines.count, text.fault ? 0 : 1);
    return text;
}

static bool is_shown(const char *path, const char *map)
{
    return !source((struct source_name){.path = path}, map).fault;
}

static uint64_t md5_of_text(void)
{
    return checksum_of(CHECKSUM_MD5_PREFIX, SPAN(TEXT));
}

TEST(a_source_under_the_working_directory_is_shown)
{
    assert_true(is_shown("k.cu", NULL));
    assert_true(is_shown(temporary_path("other/../work/k.cu"), NULL));
    const char *const others[] = {
        "../other/k.cu", temporary_path("other/k.cu"), "out/k.cu", ".env", "env.cu", "pipe.cu",
        "/dev/zero",     "/proc/self/environ"};
    for (size_t i = 0; i < COUNT(others); i++)
        assert_false(is_shown(others[i], NULL));
    assert_contains(source((struct source_name){.path = "out/k.cu"}, NULL).fault, "--source-map");
}

TEST(a_folder_of_headers_shows_only_what_could_be_one)
{
    out_of(0, run_shell("mkdir -p include/12.2 include/.git && cd include && "
                        "tee 12.2/vector .env .git/config keys.json <../k.cu"));
    assert_true(is_shown("include/12.2/vector", NULL));
    assert_false(is_shown("include/.env", NULL));
    assert_false(is_shown("include/.git/config", NULL));
    assert_false(is_shown("include/keys.json", NULL));
}

TEST(the_root_and_the_home_folder_are_no_project)
{
    const char *home = print("%s", getenv("HOME") ? getenv("HOME") : "/");
    setenv("HOME", temporary_path("work"), 1);
    assert_false(is_shown("k.cu", NULL));
    assert_true(is_shown("k.cu", ".=."));
    assert_int_equal(chdir(".."), 0);
    assert_false(is_shown("work/k.cu", NULL));
    setenv("HOME", home, 1);
    assert_int_equal(chdir("/"), 0);
    assert_false(is_shown(temporary_path("work/k.cu"), NULL));
}

TEST(a_map_allows_its_own_folder_only)
{
    assert_int_equal(mkdir("../other/sub", 0700), 0);
    assert_true(is_shown("/build/k.cu", "/build=../other"));
    assert_true(is_shown("/build/.env", "/build=../other"));
    assert_true(is_shown("out/k.cu", "/build=../other"));
    assert_false(is_shown("/build/../k.cu", "/build=../other/sub"));
}

TEST(a_source_elsewhere_is_shown_if_it_is_the_recorded_one)
{
    const char *path = "../other/k.cu";
    const uint64_t size = strlen(TEXT);
    assert_null(source((struct source_name){path, .md5_prefix = md5_of_text()}, NULL).fault);
    assert_null(source((struct source_name){path, .size = size, .changed = SAVED}, NULL).fault);
    const struct source_name others[] = {{path, .md5_prefix = 1},
                                         {path, .size = size},
                                         {path, .changed = SAVED},
                                         {path, .size = size, .changed = SAVED + 1},
                                         {path, .size = size + 1, .changed = SAVED},
                                         {"../other/.env", .size = size, .changed = SAVED}};
    for (size_t i = 0; i < COUNT(others); i++)
        assert_contains(source(others[i], NULL).fault, "not shown");
}

TEST(only_a_checksum_or_a_size_proves_a_source_stale)
{
    const char *path = "/build/k.cu", *map = "/build=.";
    const uint64_t size = strlen(TEXT);
    const struct {
        struct source_name name;
        const char *verdict;
    } cases[] = {
        {{path, .changed = 1, .md5_prefix = md5_of_text()}, ""},
        {{path, .md5_prefix = 1}, "stale"},
        {{path, .size = size + 1, .changed = SAVED}, "stale"},
        {{path, .size = size, .changed = SAVED}, ""},
        {{path, .size = size, .changed = SAVED - 1}, "perhaps stale"},
        {{path, .size = size, .changed = SAVED + 1}, "not confirmed"},
        {{.path = path}, ""},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_span_equal(span_until(span_of(source(cases[i].name, map).warning), ':'),
                          cases[i].verdict);
    assert_contains(source_file_read(test_arena(), &(struct source_name){.path = "k.cu"},
                                     &(struct source_maps){0}, SAVED - 1)
                        .warning,
                    "newer than the binary");
}

TEST(clangs_md5_is_read)
{
    static const char listing[] =
        "gpudig disasm $F/code/blur.co --kernel halve --disassembler absent --source-map /build=.";
    assert_lacks(in_folder(print("cp $F/code/blur.cu .; %s", listing)).out, "stale");
    assert_contains(in_folder(print("tr 5 6 <$F/code/blur.cu >blur.cu; %s", listing)).out,
                    "stale: its MD5");
}

#define PROJECT_TEST(test) cmocka_unit_test_setup_teardown(test, enter_project, leave_project)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_leads_out_is_named_and_stops_a_gate_until_it_is_typed),
        cmocka_unit_test(a_thin_archive_reaches_only_its_own_folder),
        cmocka_unit_test(the_interpreter_of_a_python_environment_stops_no_gate),
        cmocka_unit_test(git_s_history_is_no_part_of_a_folder),
        cmocka_unit_test(a_kpack_reference_is_not_led_out_by_a_link),
        cmocka_unit_test(tritons_record_is_not_led_out_by_a_link),
        PROJECT_TEST(a_source_under_the_working_directory_is_shown),
        PROJECT_TEST(a_folder_of_headers_shows_only_what_could_be_one),
        PROJECT_TEST(the_root_and_the_home_folder_are_no_project),
        PROJECT_TEST(a_map_allows_its_own_folder_only),
        PROJECT_TEST(a_source_elsewhere_is_shown_if_it_is_the_recorded_one),
        PROJECT_TEST(only_a_checksum_or_a_size_proves_a_source_stale),
        cmocka_unit_test(clangs_md5_is_read),
    };
    return cmocka_run_group_tests_name("outside", tests, NULL, NULL);
}
