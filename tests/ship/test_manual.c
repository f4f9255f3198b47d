/* The man page and the reference of keys keep up with the program's own tables. */
#include "src/cli/options.h"
#include "src/views/registry.h"
#include "tests/ship/optional.h"
#include "ui/model/bindings.h"

#define MAN_PAGE "assets/gpudig.1"

/* The words that a section of the man page sets in bold, each between spaces. */
static const char *bold_words(const char *section)
{
    return run_shell("sed -n '/^.SH %s$/,/^.SH/p' " MAN_PAGE " | grep -o '\\\\fB.[^,]*' |"
                     "sed 's/\\\\fR.*//; s/\\\\fB//; s/\\\\-/-/g; s/.*/ & /' | tr -d '\\n'",
                     section)
        .out;
}

TEST(the_man_page_has_every_command_and_flag)
{
    const char *listed = bold_words("COMMANDS");
    for (size_t i = 0; i < command_count(); i++)
        assert_contains(listed, print(" %s ", command_at(i).name));

    listed = bold_words("OPTIONS");
    for (const struct flag_info *flag = flag_table; flag < flag_table + FLAG_COUNT; flag++)
        assert_contains(listed, flag->letter ? print(" -%c  --%s ", flag->letter, flag->name)
                                             : print(" --%s ", flag->name));
    assert_int_equal(count_of(listed, " --"), FLAG_COUNT);
}

TEST(the_man_page_has_every_key)
{
    const char *listed = bold_words("KEYS");
    for (const struct binding *binding = bindings; binding < bindings + binding_count; binding++) {
        for (size_t i = 0; i < COUNT(binding->keys); i++) {
            const uint32_t key = binding->keys[i];
            if (binding->action == ACT_VIEW && key > '1' && !view_with_tab(key - '2'))
                break;
            if (key > ' ' && key <= '~')
                assert_contains(listed, print(" %c ", (char)key));
            else if (key < ESCAPE && !strchr("\b\t\n\r", (int)key))
                assert_contains(listed, print(" Ctrl-%c ", (char)('@' + key)));
        }
        /* Keys that are no characters go by their label: "Tab", "PgUp PgDn". */
        if (binding->keys[0] && binding->label)
            assert_contains(listed,
                            print(" %s ", span_text(span_until(span_of(binding->label), ' '))));
    }
}

TEST(the_man_page_formats_without_warnings)
{
    need("command -v groff");
    const struct result result = run_shell("groff -man -ww -Tutf8 -P-cbou " MAN_PAGE);
    assert_string_equal(result.err, "");
    assert_contains(result.out, "--max-object SIZE");
}

/* The reference puts a key between backticks, or quotes it in an example. It lists the pair
 * `old_spills` and `new_spills` as `spills`. */
static void assert_keys_are_listed(const char *reference, const char *arguments)
{
    const char *row =
        run_shell("gpudig %s assets/libdemo.so --format jsonl --limit 1", arguments).out;
    assert_contains(row, "\":");
    for (const char *end = strstr(row, "\":"); end; end = strstr(end + 1, "\":")) {
        const char *key = (const char *)memrchr(row, '"', (size_t)(end - row)) + 1;
        if (!strncmp(key, "old_", 4) || !strncmp(key, "new_", 4))
            key += 4;
        const int size = (int)(end - key);
        if (!strstr(reference, print("\"%.*s\"", size, key)))
            assert_contains(reference, print("`%.*s`", size, key));
    }
}

TEST(the_reference_has_every_column)
{
    static const char *const tables[] = {
        "summary",
        "tree",
        "kernels",
        "kernels --family demo::gemm",
        "kernels --by family",
        "size --by target",
        "size --by object",
        "size --by family",
        "size --by kernel",
        "size --by duplicate tests/fixtures/nvidia/demo.so",
        "size --by file",
        "size --by saving",
        "summary --by file",
        "diff --by target tests/fixtures/nvidia/demo.cubin",
        "support",
        "support --gpu H100",
        "compat --gpu H100",
        "check --require 'spills == 0'",
        "mix",
        "mix --by loop",
        "kernels --where 'uses == uses || stub || loops'",
        "diff tests/fixtures/nvidia/demo.so",
    };
    const char *reference = print("%s%s", span_chars(read_file("assets/docs/json.md")),
                                  span_chars(read_file("assets/docs/instructions.md")));
    for (size_t i = 0; i < COUNT(tables); i++)
        assert_keys_are_listed(reference, tables[i]);
    assert_keys_are_listed(span_chars(read_file("assets/docs/data.md")), "data");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_man_page_has_every_command_and_flag),
        cmocka_unit_test(the_man_page_has_every_key),
        cmocka_unit_test(the_man_page_formats_without_warnings),
        cmocka_unit_test(the_reference_has_every_column),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
