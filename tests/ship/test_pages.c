/* The links of the README and the manual lead somewhere, and their lines are short enough to read.
 */
#include <ctype.h>
#include <glob.h>
#include <unistd.h>

#include "src/base/text.h"
#include "tests/harness/test.h"

enum { MAX_PROSE_LINE = 200, MAX_TABLE_ROW = 500 };

/* Takes the next line that is outside the blocks of code. False at the end of the page. */
static bool next_line(struct span *page, struct span *line)
{
    for (bool in_block = false; page->size;) {
        *line = span_split(page, '\n');
        if (span_starts(*line, SPAN("```")))
            in_block = !in_block;
        else if (!in_block)
            return true;
    }
    return false;
}

/* As GitHub makes it: "## Will it run?" gives "will-it-run". */
static const char *anchor_of(const char *heading)
{
    struct text anchor = {.arena = test_arena()};
    for (const char *c = heading + strspn(heading, "# "); *c; c++)
        if (isalnum((unsigned char)*c) || strchr(" -_", *c))
            text_print(&anchor, "%c", *c == ' ' ? '-' : tolower((unsigned char)*c));
    return span_chars(text_span(&anchor));
}

/* A link is "FILE", "FILE#ANCHOR" or "#ANCHOR". FILE counts from the folder of the page. */
static bool leads_somewhere(const char *from, struct span link)
{
    const char *slash = strrchr(from, '/'), *path = from;
    const struct span file = span_split(&link, '#');
    if (file.size)
        path = print("%.*s%s", slash ? (int)(slash + 1 - from) : 0, from, span_text(file));
    if (access(path, F_OK) != 0)
        return false;
    if (!link.size)
        return true;
    for (struct span page = read_file(path), line; next_line(&page, &line);)
        if (span_starts(line, SPAN("#")) && span_is(link, anchor_of(span_text(line))))
            return true;
    return false;
}

static void report_dead_links(struct text *faults, const char *path, const char *line)
{
    for (const char *mark = strstr(line, "]("); mark; mark = strstr(mark + 1, "](")) {
        const struct span link = span_until(span_of(mark + 2), ')');
        if (!span_starts(link, SPAN("https://")) && !leads_somewhere(path, link))
            text_print(faults, "%s: %s\n", path, span_text(link));
    }
}

static void report_long_line(struct text *faults, const char *path, const char *line)
{
    if (strlen(line) > (*line == '|' ? MAX_TABLE_ROW : MAX_PROSE_LINE))
        text_print(faults, "%s: %.60s\n", path, line);
}

static const char *faults_of_all_pages(void report(struct text *, const char *, const char *))
{
    glob_t pages;
    assert_int_equal(glob("{README,assets/docs/*}.md", GLOB_BRACE, NULL, &pages), 0);
    struct text faults = {.arena = test_arena()};
    for (char **path = pages.gl_pathv; *path; path++)
        for (struct span page = read_file(*path), line; next_line(&page, &line);)
            report(&faults, *path, span_text(line));
    globfree(&pages);
    return span_chars(text_span(&faults));
}

TEST(every_link_leads_to_a_file_and_a_heading)
{
    assert_string_equal(faults_of_all_pages(report_dead_links), "");
}

TEST(a_link_to_a_missing_file_or_heading_is_found)
{
    const char *page = write_temporary("a.md", SPAN("## Will `it` run?\n```sh\n# comment\n```\n"));
    struct text faults = {.arena = test_arena()};
    report_dead_links(&faults, page,
                      "[1](a.md) [2](b.md) [3](#will-it-run) [4](a.md#will-it) [5](#comment)");
    assert_string_equal(span_chars(text_span(&faults)),
                        print("%s: b.md\n%s: a.md#will-it\n%s: #comment\n", page, page, page));
}

TEST(no_line_is_too_long_to_read)
{
    assert_string_equal(faults_of_all_pages(report_long_line), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_link_leads_to_a_file_and_a_heading),
        cmocka_unit_test(a_link_to_a_missing_file_or_heading_is_found),
        cmocka_unit_test(no_line_is_too_long_to_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
