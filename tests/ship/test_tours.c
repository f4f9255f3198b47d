/*
 * The `console` blocks of the tours, and of the manual's other pages, show what gpudig prints when
 * it runs in assets/. UPDATE_TOURS=1 rewrites them.
 */
#include <glob.h>
#include <stdlib.h>

#include "src/base/text.h"
#include "tests/harness/command.h"
#include "tests/harness/test.h"

/* A command exits with 0 or 1, unless it ends with a comment such as `# exit 3`. */
static const char *output_of(const char *command)
{
    const struct result result =
        run_shell("cd assets; export LC_ALL=C.UTF-8; exec 2>&1; %s", command);
    const char *status = strstr(command, "# exit ");
    if (status)
        return out_of(status[strlen("# exit ")] - '0', result);
    return out_of(result.status == 1, result);
}

/* The page, with what each command prints now after it. */
static const char *replayed(struct span page, size_t *commands)
{
    struct text now = {.arena = test_arena()};
    for (bool in_console = false; page.size;) {
        const struct span line = span_split(&page, '\n');
        const bool is_fence = span_starts(line, SPAN("```")),
                   is_command = span_starts(line, SPAN("$ "));
        if (is_fence)
            in_console = span_is(line, "```console");
        if (is_fence || is_command || !in_console)
            text_print(&now, "%s\n", span_text(line));
        if (!in_console || !is_command)
            continue;
        text_put(&now, output_of(span_text(span_from(line, 2))));
        ++*commands;
    }
    return span_chars(text_span(&now));
}

TEST(every_example_shows_what_its_command_prints)
{
    glob_t pages;
    assert_int_equal(glob("assets/docs/*.md", 0, NULL, &pages), 0);
    size_t commands = 0;
    struct text differences = {.arena = test_arena()};
    for (char **path = pages.gl_pathv; *path; path++) {
        const char *now =
            write_temporary("page.md", span_of(replayed(read_file(*path), &commands)));
        if (getenv("UPDATE_TOURS"))
            out_of(0, run_shell("cp '%s' %s", now, *path));
        text_put(&differences, run_shell("diff -u %s '%s' 2>&1", *path, now).out);
    }
    globfree(&pages);
    assert_string_equal(span_chars(text_span(&differences)), "");
    assert_true(commands >= 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_example_shows_what_its_command_prints),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
