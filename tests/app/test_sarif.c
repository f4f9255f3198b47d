/* `lint --format sarif`. */
#include <jansson.h>

#include "src/lint/finding.h"
#include "tests/harness/command.h"
#include "tests/harness/forge.h"

#define WORSE "findings/worse.cubin"
#define CONFLICTS " --where 'rule == \"bank-conflict\"'"

static VECTOR(json_t *) logs;

static int free_logs(void **state)
{
    (void)state;
    while (logs.count)
        json_decref(logs.items[--logs.count]);
    return 0;
}

static json_t *run_in(const char *text)
{
    json_t *log = json_loads(text, JSON_REJECT_DUPLICATES, NULL), *run;
    const char *version, *schema;
    assert_non_null(log);
    PUSH_IN(test_arena(), &logs, log);
    assert_int_equal(json_unpack(log, "{s:s, s:s, s:[o!]!}", "$schema", &schema, "version",
                                 &version, "runs", &run),
                     0);
    assert_string_equal(version, "2.1.0");
    return run;
}

static json_t *run_of(int status, const char *arguments)
{
    return run_in(out_of(status, gpudig("lint %s --format sarif", arguments)));
}

/* By a path such as "results.0.level". NULL if there is none. */
static json_t *at(json_t *json, const char *path)
{
    for (struct span rest = span_of(path); rest.size;) {
        const struct span step = span_split(&rest, '.');
        uint64_t index;
        json = span_number(step, 10, &index) ? json_array_get(json, index)
                                             : json_object_get(json, span_text(step));
    }
    return json;
}

static const char *text_at(json_t *json, const char *path)
{
    assert_true(json_is_string(at(json, path)));
    return json_string_value(at(json, path));
}

#define PLACE "locations.0.physicalLocation."
#define FINGERPRINT "partialFingerprints.gpudigFinding/v1"
#define INVOCATION "invocations.0."

/* The texts of those of that level, one to a line. */
static const char *notifications(json_t *run, const char *level)
{
    json_t *all = at(run, INVOCATION "toolExecutionNotifications");
    const char *texts = "";
    for (size_t i = 0; i < json_array_size(all); i++)
        if (strcmp(text_at(json_array_get(all, i), "level"), level) == 0)
            texts = print("%s%s\n", texts, text_at(json_array_get(all, i), "message.text"));
    return texts;
}

TEST(every_rule_has_its_help_and_every_result_its_rule)
{
    json_t *run = run_of(1, WORSE), *rules = at(run, "tool.driver.rules");
    assert_int_equal(json_array_size(rules), RULE_COUNT);
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        json_t *each = json_array_get(rules, rule);
        assert_string_equal(text_at(each, "id"), rule_name(rule));
        assert_contains(text_at(each, "shortDescription.text"), rule_purpose(rule));
        assert_contains(text_at(each, "fullDescription.text"), text_at(each, "help.text"));
    }
    size_t findings = 0;
    for (size_t i = 0; i < json_array_size(at(run, "results")); i++) {
        json_t *result = json_array_get(at(run, "results"), i);
        assert_string_equal(text_at(result, "ruleId"),
                            rule_name((enum rule)json_integer_value(at(result, "ruleIndex"))));
        assert_contains("warning note", text_at(result, "level"));
        assert_true(json_integer_value(at(result, PLACE "region.startLine")) > 0);
        findings += (size_t)json_integer_value(at(result, "occurrenceCount"));
    }
    assert_int_equal(findings, count_of(rows_of(1, "lint " WORSE " --columns rule"), "\n"));
    assert_true(json_is_true(at(run, INVOCATION "executionSuccessful")));
    assert_int_equal(
        json_array_size(at(run_of(0, "findings/good.cubin --kernel first"), "results")), 0);
}

TEST(a_line_has_one_result_for_all_its_kernels)
{
    json_t *results = at(run_of(1, WORSE CONFLICTS), "results");
    assert_int_equal(json_array_size(results), 2);
    json_t *shared =
        at(results, json_integer_value(at(results, "0.occurrenceCount")) > 1 ? "0" : "1");
    assert_int_equal(json_integer_value(at(shared, PLACE "region.startLine")), 24);
    assert_contains(text_at(shared, "message.text"), "_conflict for sm_90a: ");
    assert_contains(text_at(shared, "message.text"), "This line has 3 findings");
    json_t *run = run_of(1, WORSE CONFLICTS " --limit 1");
    assert_int_equal(json_array_size(at(run, "results")), 1);
    assert_contains(notifications(run, "warning"), "leaves out 1 result");
}

static const char *fingerprint_at_line(json_t *run, json_int_t line)
{
    for (size_t i = 0; i < json_array_size(at(run, "results")); i++) {
        json_t *result = json_array_get(at(run, "results"), i);
        if (json_integer_value(at(result, PLACE "region.startLine")) == line)
            return text_at(result, FINGERPRINT);
    }
    fail_msg("no result on line %d", (int)line);
    return NULL;
}

TEST(a_fingerprint_outlasts_moved_lines_and_code)
{
    enum { SHIFT = 986 };
    json_t *before = run_of(1, WORSE CONFLICTS),
           *after = run_of(1, "findings/moved.cubin" CONFLICTS);
    assert_string_equal(fingerprint_at_line(before, 24), fingerprint_at_line(after, 24 + SHIFT));
    assert_string_equal(fingerprint_at_line(before, 35), fingerprint_at_line(after, 35 + SHIFT));
    assert_string_not_equal(fingerprint_at_line(before, 24), fingerprint_at_line(before, 35));
}

/* As seen from the folder `out` of a checkout. */
static json_t *artifact_when_mapped(const char *folder)
{
    const struct result result =
        run_shell("f=$PWD/tests/fixtures/" WORSE " && mkdir -p %s && cd %s && mkdir -p ../.git && "
                  "gpudig lint \"$f\" --format sarif --source-map /build=%s",
                  temporary_path("top/out"), temporary_path("top/out"), folder);
    return at(run_in(out_of(1, result)), "results.0." PLACE "artifactLocation");
}

TEST(paths_are_uris_from_the_top_of_the_checkout)
{
    static const struct {
        const char *folder, *uri;
    } cases[] = {{"..", "edits.cu"},
                 {".", "out/edits.cu"},
                 {"\"$PWD\"/../src/./", "src/edits.cu"},
                 {"'../a b#c%d:é'", "a%20b%23c%25d%3A%C3%A9/edits.cu"},
                 {"/opt/../../usr", "file:///usr/edits.cu"},
                 {"'C:\\my code'", "file:///C:/my%20code/edits.cu"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        json_t *artifact = artifact_when_mapped(cases[i].folder);
        assert_string_equal(text_at(artifact, "uri"), cases[i].uri);
        assert_int_equal(at(artifact, "uriBaseId") == NULL, strstr(cases[i].uri, "file:") != NULL);
    }
    assert_contains(text_at(artifact_when_mapped("../../topmost"), "uri"), "file:///");
    const char *link = temporary_path("link");
    out_of(0, run_shell("ln -s top %s && touch %s/edits.cu", link, link));
    assert_string_equal(text_at(artifact_when_mapped(link), "uri"), "edits.cu");
    /* A link that ends outside of the checkout stays as it was spelled. */
    const char *door = temporary_path("door");
    out_of(0, run_shell("mkdir %s && ln -s private %s && touch %s/edits.cu",
                        temporary_path("private"), door, door));
    assert_string_equal(text_at(artifact_when_mapped(door), "uri"),
                        print("file://%s/edits.cu", door));
}

TEST(a_finding_with_no_line_stands_at_its_binary)
{
    json_t *result = at(run_of(1, "findings/no-lines.cubin --kernel first_conflict"), "results.0");
    assert_contains(text_at(result, PLACE "artifactLocation.uri"), "findings/no-lines.cubin");
    assert_null(at(result, PLACE "region"));
    assert_string_equal(text_at(result, "locations.0.logicalLocations.0.decoratedName"),
                        "first_conflict");
}

TEST(a_name_makes_no_link_and_no_placeholder)
{
    const struct sample cubin = sample_file(WORSE);
    while (span_find(sample_bytes(cubin), SPAN("first_conflict")) != NOT_FOUND)
        sample_patch(cubin, SPAN("first_conflict"), SPAN("[a](http:x){0}"));
    const char *path = write_temporary("named.cubin", sample_bytes(cubin));
    assert_contains(text_at(run_of(1, print("%s --kernel http", path)), "results.0.message.text"),
                    "In \\[a\\](http:x){{0}} for");
}

TEST(a_run_that_could_not_judge_everything_says_so)
{
    const char *cut =
        write_temporary("cut.fatbin", span_slice(fixture("nvidia/demo.fatbin"), 0, 999));
    json_t *run = run_of(3, print("findings/good.cubin %s --where 'rule == \"fp64\"'", cut));
    assert_true(json_is_false(at(run, INVOCATION "executionSuccessful")));
    assert_contains(notifications(run, "error"), "cut.fatbin");
    /* GitHub refuses the log of a failed run, and these would make every run fail. */
    const char *const inputs[] = {"data/sm_50.cubin", "snapshots/version-2.snap"};
    const char *const causes[] = {"sm_50", "a snapshot contains no code"};
    for (size_t i = 0; i < COUNT(inputs); i++) {
        run = run_of(3, print("findings/good.cubin %s --where 'rule == \"fp64\"'", inputs[i]));
        assert_true(json_is_true(at(run, INVOCATION "executionSuccessful")));
        assert_contains(notifications(run, "warning"), causes[i]);
        assert_true(json_is_false(at(run_of(3, inputs[i]), INVOCATION "executionSuccessful")));
    }
    assert_true(
        json_is_false(at(run_of(1, "findings/build.sh"), INVOCATION "executionSuccessful")));
}

TEST(it_is_only_for_whole_findings)
{
    assert_contains(err_of(2, gpudig("kernels " WORSE " --format sarif")), "only `lint`");
    assert_contains(err_of(2, gpudig("lint " WORSE " --format sarif --by rule")), "do not apply");
    assert_contains(err_of(2, gpudig("lint " WORSE " --format sarif --columns rule")),
                    "do not apply");
    assert_contains(err_of(2, gpudig("lint " WORSE " --source-map a=b")), "needs --format sarif");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rule_has_its_help_and_every_result_its_rule),
        cmocka_unit_test(a_line_has_one_result_for_all_its_kernels),
        cmocka_unit_test(a_fingerprint_outlasts_moved_lines_and_code),
        cmocka_unit_test(paths_are_uris_from_the_top_of_the_checkout),
        cmocka_unit_test(a_finding_with_no_line_stands_at_its_binary),
        cmocka_unit_test(a_name_makes_no_link_and_no_placeholder),
        cmocka_unit_test(a_run_that_could_not_judge_everything_says_so),
        cmocka_unit_test(it_is_only_for_whole_findings),
    };
    return cmocka_run_group_tests_name("sarif", tests, NULL, free_logs);
}
