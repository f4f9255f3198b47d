/* Holds what gpudig writes to assets/export.schema.json, and to what schema 1 promised. */
#include <glob.h>

#include "src/cli/options.h"
#include "tests/ship/optional.h"

/* Debian's modules are not seen by another Python that may come first in PATH. */
#define PYTHON "/usr/bin/python3"
#define GOLDEN "tests/ship/golden/"
#define DEMO "assets/libdemo.so"

enum { BATCH = 24 }; /* documents for one run of the validator, which is slow */

static VECTOR(const char *) saved;

static const char *save(const char *label, const char *extension, const char *text)
{
    static size_t serial;
    const char *base = strrchr(label, '/') ? strrchr(label, '/') + 1 : label;
    const char *path =
        write_temporary(print("%zu-%s.%s", serial++, base, extension), span_of(text));
    PUSH_IN(test_arena(), &saved, path);
    return path;
}

/* Returns the validator's report on the documents that were saved since the last one. */
static const char *validate_saved(void)
{
    const char *paths = "";
    for (; saved.count; saved.count--)
        paths = print("'%s' %s", saved.items[saved.count - 1], paths);
    need(PYTHON " -c 'import jsonschema'");
    const struct result result = run_shell(PYTHON " tests/ship/validate.py %s", paths);
    assert_string_equal(result.err, "");
    return result.out;
}

static void assert_saved_are_valid(void)
{
    const size_t count = saved.count;
    assert_string_equal(validate_saved(), print("%zu of %zu valid\n", count, count));
}

static const char *expect_valid(const char *label, const char *extension, struct result result)
{
    assert_true(result.status <= EXIT_DAMAGED && result.status != EXIT_UNUSABLE);
    if (saved.count == BATCH)
        assert_saved_are_valid();
    save(label, extension, result.out);
    return result.out;
}

static const char *expect_valid_export(const char *path)
{
    return expect_valid(path, "json", GPUDIG("export", path));
}

static const char *expect_valid_rows(const char *path)
{
    return expect_valid(path, "jsonl", GPUDIG("kernels", path, "--functions", "--format", "jsonl"));
}

static const char *replaced(const char *text, const char *old, const char *new)
{
    assert_contains(text, old);
    const char *at = must_have(strstr(text, old));
    return print("%.*s%s%s", (int)(at - text), text, new, at + strlen(old));
}

TEST(every_fixture_meets_the_schema)
{
    glob_t fixtures;
    assert_int_equal(glob("tests/fixtures/*/*", GLOB_MARK, NULL, &fixtures), 0);
    for (size_t i = 0; i < fixtures.gl_pathc; i++)
        expect_valid_export(print("%s", fixtures.gl_pathv[i]));
    globfree(&fixtures);
    expect_valid_export(DEMO);
    assert_true(count_of(expect_valid_rows("tests/fixtures"), "\n") > 200);
    assert_saved_are_valid();
}

TEST(every_shape_of_export_meets_the_schema)
{
    static const struct {
        const char *arguments, *feature;
    } shapes[] = {
        {"--all " GOLDEN "input.a", "\"kind\":\"symbol\""},
        {"--all tests/fixtures/host/wheel.zip", "\"compression\":\"deflate\""},
        {"--all tests/fixtures/host/small.dll", "\"kind\":\"pe\""},
        {"--all tests/fixtures/data/data.fatbin", "\"kind\":\"variable\""},
        {"--depth 0 " DEMO, "\"children_omitted\":true"},
        {"--depth 2 " DEMO, "\"children_omitted\":true"},
        {"--no-scan --max-object 1K " DEMO, "\"inspection\":\"capacity\""},
        {"--node /o10/k310 tests/fixtures/nvidia/tiny.fatbin", "\n{\"id\":\"/o10/k310\""},
        {"tests/fixtures/spirv", "\"kind\":\"directory\""},
        {"--all --depth 1 tests/fixtures", "/@spirv%2fdemo.comp"},
        {"- <tests/fixtures/nvidia/tiny.fatbin", "\"size\":3232"},
    };
    for (size_t i = 0; i < COUNT(shapes); i++)
        assert_contains(
            expect_valid("shape", "json", run_shell("gpudig export %s", shapes[i].arguments)),
            shapes[i].feature);
    assert_saved_are_valid();
}

static const char *write_damaged(struct span whole, bool cut, uint64_t *seed)
{
    uint8_t *bytes = memcpy(arena_allocate(test_arena(), whole.size, 1), whole.data, whole.size);
    for (size_t i = 0; !cut && i < whole.size / 300; i++)
        bytes[next_random(seed) % whole.size] = (uint8_t)next_random(seed);
    const size_t size = cut ? 1 + next_random(seed) % whole.size : whole.size;
    return write_temporary("damaged", (struct span){bytes, size});
}

TEST(damaged_files_meet_the_schema)
{
    static const char *const names[] = {
        "nvidia/tiny.fatbin", "nvidia/family.cubin", "nvidia/clang.ptx", "amd/small.hipfb",
        "amd/v2.co",          "amd/zstd.kpack",      "spirv/demo.spv",   "host/gnu.a"};
    uint64_t seed = 1;
    size_t malformed = 0;
    for (size_t i = 0; i < COUNT(names); i++) {
        const struct span whole = read_file(print("tests/fixtures/%s", names[i]));
        for (int round = 0; round < 6; round++) {
            const struct result result = GPUDIG("export", write_damaged(whole, round < 2, &seed));
            malformed += count_of(expect_valid(names[i], "json", result), "\"malformed\"");
        }
    }
    assert_true(malformed > COUNT(names));
    assert_saved_are_valid();
}

TEST(names_that_are_not_utf8_meet_the_schema)
{
    const struct span whole = read_file("tests/fixtures/nvidia/family.cubin");
    uint8_t *bytes = memcpy(arena_allocate(test_arena(), whole.size, 1), whole.data, whole.size);
    for (uint8_t *name; (name = memmem(bytes, whole.size, "store", 5));)
        name[2] = 0xff;
    const char *path = write_temporary("caf\xe9.cubin", (struct span){bytes, whole.size});

    const char *export = expect_valid("names", "json", GPUDIG("export", "--all", path));
    assert_contains(export, "\"name\":\"st\\ufffdre\",\"name_hex\":\"7374ff7265\"");
    assert_contains(export, "\"path_hex\":");
    assert_contains(expect_valid("names", "jsonl", GPUDIG("kernels", path, "--format", "jsonl")),
                    "\"file_hex\":");
    assert_saved_are_valid();
}

TEST(wrong_documents_do_not_meet_the_schema)
{
    static const char *const mistakes[][2] = {
        {"\"schema\":1", "\"schema\":2"},
        {"\"id\":\"/o10\"", "\"id\":\"/o 10\""},
        {"\"kind\":\"cubin\"", "\"kind\":\"cubit\""},
        {"\"name\":\"tiny.cu\"", "\"name\":\"\""},
        {"\"name\":\"tiny.cu\"", "\"name\":\"tiny\xff\""},
        {"\"offset\":88", "\"offset\":9007199254740992"},
        {"\"inspection\":\"complete\"", "\"inspection\":\"malformed\""},
        {"\"encoded_size\":2856,", ""},
        {"\"sha256\":\"1", "\"sha256\":\""},
        {"\"by_scan\":false", "\"by_scan\":false,\"children_omitted\":true"},
        {"\"registers\":4", "\"registers\":\"4\""},
        {"\"registers\":4", "\"registers\":-1"},
        {"\"registers\":4", "\"registers\":4,\"registers\":4"},
        {"\"registers\":4", "\"registers\":4,\"regs\":4"},
        {"\"registers\":null", "\"registers\":0"},
        {"\"spills\":0,", ""},
        {"\"cluster\":null", "\"cluster\":[2,1]"},
        {"\"bindings\":null", "\"bindings\":[]"},
        {"\"offset\":8,\"size\":4}]", "\"offset\":8}]"},
        {"\"bank\":0", "\"bank\":null"},
        {"\"linked\":true,", ""},
    };
    const char *tiny = "tests/fixtures/nvidia/tiny.fatbin";
    const char *export = expect_valid_export(tiny), *rows = expect_valid_rows(tiny);
    assert_saved_are_valid();
    for (size_t i = 0; i < COUNT(mistakes); i++)
        save("wrong", "json", replaced(export, mistakes[i][0], mistakes[i][1]));
    save("wrong", "jsonl", replaced(rows, "}\n", ",\"children\":[]}\n"));
    assert_contains(validate_saved(), print("\n0 of %zu valid", COUNT(mistakes) + 1));
}

static const char *broken_promises(const char *export)
{
    const struct result result =
        run_shell(PYTHON " tests/ship/kept.py " GOLDEN "schema-1.json '%s'",
                  write_temporary("now.json", span_of(export)));
    assert_string_equal(result.err, "");
    return result.out;
}

/* The two golden files are never made again: people have stored ids and written scripts. */
TEST(ids_and_keys_of_schema_1_stay)
{
    need(PYTHON " -c 'import json'");
    const char *export = GPUDIG("export", GOLDEN "input.a").out;
    assert_string_equal(broken_promises(export), "");
    assert_string_equal(broken_promises(replaced(export, "\"spills\"", "\"new\":1,\"spills\"")),
                        "");
    assert_contains(broken_promises(replaced(export, "\"spills\"", "\"spill\"")), "lost spills");
    assert_contains(broken_promises(replaced(export, "/k310\"", "/k311\"")), "/k310");
    assert_contains(broken_promises(replaced(export, "\"registers\":4", "\"registers\":5")),
                    "registers was 4 and is 5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_fixture_meets_the_schema),
        cmocka_unit_test(every_shape_of_export_meets_the_schema),
        cmocka_unit_test(damaged_files_meet_the_schema),
        cmocka_unit_test(names_that_are_not_utf8_meet_the_schema),
        cmocka_unit_test(wrong_documents_do_not_meet_the_schema),
        cmocka_unit_test(ids_and_keys_of_schema_1_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
