/* Every command still gives the answers that each release gave. */
#include <sys/stat.h>

#include "tests/ship/optional.h"

/* A record is made once, by the release that it is named after, and never again. */
static const char *const releases[] = {"2cf3007"};

static const char *broken_promises(const char *program, const char *release)
{
    need("command -v python3");
    const struct result result = run_shell(
        "python3 tests/ship/released.py check '%s' tests/ship/golden/%s.json.gz", program, release);
    assert_string_equal(result.err, "");
    return out_of(0, result);
}

TEST(every_command_keeps_its_released_answers)
{
    for (size_t i = 0; i < COUNT(releases); i++)
        assert_string_equal(broken_promises(gpudig_path(), releases[i]), "");
}

TEST(a_broken_promise_is_found_and_an_addition_is_not)
{
    if (!runs_bare())
        skip(); /* it tries only the script, and would take minutes */
    const char *script =
        print("#!/bin/sh\n"
              "'%s' \"$@\" | sed -e 's/\"spills\":/\"spill\":/' -e 's/--limit/--top/' "
              "-e 's/^id,kind,/kind,id,/' -e 's/\"depth\":/\"added\":1,&/'\n",
              gpudig_path());
    const char *program = write_temporary("changed", span_of(script));
    assert_int_equal(chmod(program, 0700), 0);
    const char *found = broken_promises(program, releases[0]);
    assert_contains(found, "export nvidia/demo.cubin: export root /k");
    assert_contains(found, "row 1 has lost spills");
    assert_contains(found, "the help has lost --limit");
    assert_contains(found, "the columns were ['id', 'kind'");
    assert_contains(found, "summary missing: the status was 2 and is 0");
    assert_lacks(found, "tree nvidia/demo.so --all");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_keeps_its_released_answers),
        cmocka_unit_test(a_broken_promise_is_found_and_an_addition_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
