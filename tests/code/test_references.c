/* The graph of what refers to what, for one source in every form. */
#include "src/code/references.h"
#include "tests/harness/command.h"
#include "tests/harness/sample.h"

static const char *const forms[] = {"sm_80.cubin",   "sm_120.cubin", "unlinked.cubin",
                                    "one-two.cubin", "one.ptx",      "gfx90a.co",
                                    "unlinked.co",   "one-two.co"};

enum { CALLS = 1 << REFERENCE_CALL, ALL_CALLS = CALLS | 1 << REFERENCE_POINTER_CALL, ALL = 7 };

static struct node *object;
static const struct references *graph;

static void open_graph(const char *name, const struct derivation *derivation)
{
    object = sample_open_file(print("references/%s", name));
    struct task task = task_begin(NULL);
    graph = derive_references(&task, object, derivation);
    task_end(&task);
    assert_non_null(graph);
}

static uint32_t kernel(const char *name)
{
    return find_node(object, KIND_KERNEL, name, NULL)->ordinal;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The names of what a kernel reaches, sorted, without sets and the compiler's own constants. */
static const char *reached(const char *name, unsigned kinds)
{
    const struct referent_numbers found =
        referents_reached(test_arena(), graph, kernel(name), kinds);
    VECTOR(const char *) names = {0};
    for (size_t i = 0; i < found.count; i++) {
        const struct referent *referent = &graph->of[found.items[i]];
        struct text text = {.arena = test_arena()};
        referent_print(&text, referent->name, referent->text);
        if (text.size && text.bytes[0] != '.' && !span_starts(referent->name, SPAN("__UFT")))
            PUSH_IN(test_arena(), &names, span_chars(text_span(&text)));
    }
    sort_array(names.items, names.count, sizeof *names.items, by_text);
    struct text all = {.arena = test_arena()};
    for (size_t i = 0; i < names.count; i++) {
        text_separate(&all, " ");
        text_put(&all, names.items[i]);
    }
    return span_chars(text_span(&all));
}

static void assert_calls(void)
{
    assert_string_equal(reached("work", CALLS), "leaf middle");
    assert_string_equal(reached("choose", CALLS), "low");
    assert_string_equal(reached("both", CALLS), "high low");
    assert_string_equal(reached("dispatch", CALLS), "");
    assert_string_equal(reached("dispatch", ALL_CALLS), "leaf");
    assert_string_equal(reached("report", ALL_CALLS),
                        node_kind(object) == KIND_AMDGPU ? "" : "vprintf");
}

TEST(finds_calls_with_either_derivation)
{
    for (size_t i = 0; i < COUNT(forms); i++) {
        open_graph(forms[i], &call_graph);
        assert_calls();
        open_graph(forms[i], &reference_graph);
        assert_calls();
    }
}

TEST(finds_data_through_callees_and_pointers)
{
    for (size_t i = 0; i < COUNT(forms); i++) {
        open_graph(forms[i], &reference_graph);
        assert_string_equal(reached("work", ALL), "coeffs hits leaf magic middle");
        assert_string_equal(reached("both", ALL), "high hits low misses");
        assert_string_equal(reached("dispatch", ALL), "coeffs hook leaf");
        assert_contains(reached("report", ALL), "\"bad value %d\\n\"");
        assert_string_equal(reached("plain", ALL), "");
    }
}

TEST(recursion_is_a_component_that_reaches_itself)
{
    static const char *const linked[] = {"one-two.cubin", "two-one.co"};
    for (size_t i = 0; i < COUNT(linked); i++) {
        open_graph(linked[i], &call_graph);
        const uint32_t function = find_node(object, KIND_FUNCTION, "count_down", NULL)->ordinal;
        const struct referent_numbers own = referents_reached(test_arena(), graph, function, CALLS);
        assert_int_equal(own.count, 1);
        assert_int_equal(own.items[0], function);
        const struct components components = find_components(test_arena(), graph, CALLS);
        assert_true(components.of[function] < components.of[kernel("recurse")]);
    }
}

TEST(the_listing_names_what_an_instruction_refers_to)
{
    for (size_t i = 0; i < COUNT(forms); i++) {
        if (strstr(forms[i], "ptx"))
            continue;
        const char *text = out_of(0, gpudig("disasm references/%s --all", forms[i]));
        assert_contains(text, "  // coeffs\n");
        assert_contains(text, "  // \"bad value %d\\n\"\n");
        assert_contains(text, "  // middle(float)\n");
        assert_int_equal(count_of(text, "  // call through a pointer\n"), 1);
        if (strstr(forms[i], "cubin"))
            assert_contains(text, "  // vprintf\n");
    }
    assert_contains(out_of(0, gpudig("disasm references/sm_80.cubin --kernel scale")),
                    "  // 0.1\n");
}

/* In random graphs, two share a component exactly if they reach each other. */
TEST(components_agree_with_what_is_reached)
{
    enum { SIZE = 12, MOST = 3 };
    uint64_t seed = 25;
    for (int round = 0; round < 300; round++) {
        struct reference references[SIZE][MOST];
        struct referent referents[SIZE];
        for (size_t i = 0; i < SIZE; i++) {
            referents[i] = (struct referent){.count = (uint32_t)(next_random(&seed) % (MOST + 1)),
                                             .references = references[i]};
            for (size_t k = 0; k < MOST; k++)
                references[i][k] = (struct reference){.to = (uint32_t)(next_random(&seed) % SIZE)};
        }
        const struct references random = {referents, .count = SIZE};
        bool reaches[SIZE][SIZE] = {0};
        for (uint32_t i = 0; i < SIZE; i++) {
            const struct referent_numbers found = referents_reached(test_arena(), &random, i, ALL);
            reaches[i][i] = true;
            for (size_t k = 0; k < found.count; k++)
                reaches[i][found.items[k]] = true;
        }
        const uint32_t *of = find_components(test_arena(), &random, ALL).of;
        for (size_t i = 0; i < SIZE; i++)
            for (size_t k = 0; k < SIZE; k++) {
                assert_int_equal(of[i] == of[k], reaches[i][k] && reaches[k][i]);
                assert_true(!reaches[i][k] || of[k] <= of[i]);
            }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(finds_calls_with_either_derivation),
        SAMPLE_TEST(finds_data_through_callees_and_pointers),
        SAMPLE_TEST(recursion_is_a_component_that_reaches_itself),
        cmocka_unit_test(the_listing_names_what_an_instruction_refers_to),
        cmocka_unit_test(components_agree_with_what_is_reached),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
