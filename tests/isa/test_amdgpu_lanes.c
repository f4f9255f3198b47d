/* The costs of AMD's accesses, against the indices of their source, counted lane by lane. */
#include <stdlib.h>

#include "tests/harness/command.h"

enum { ROW = 48, THREADS = 4 * ROW, MAX_LANES = 64, WORD = 4 };
enum memory { SHARED, GLOBAL };

/* UINT32_MAX for a thread that makes no access. */
#define PATTERN(name, memory, bytes, condition, index)                                             \
    static uint32_t index_of_##name(uint32_t t, uint32_t l)                                        \
    {                                                                                              \
        const uint32_t x = t % ROW, y = t / ROW;                                                   \
        (void)x, (void)y, (void)l;                                                                 \
        return (condition) ? (index) : UINT32_MAX;                                                 \
    }
#include "tests/fixtures/waves/patterns.h"
#undef PATTERN

static const struct pattern {
    const char *name;
    uint32_t (*index)(uint32_t thread, uint32_t lane);
    enum memory memory;
    uint32_t bytes;
} patterns[] = {
#define PATTERN(name, memory, bytes, condition, index) {#name, index_of_##name, memory, bytes},
#include "tests/fixtures/waves/patterns.h"
};

/* For loads of 4, 8 and 16 bytes, the group of each four lanes; NULL if that is not documented. */
static const struct hardware {
    const char *file, *target;
    uint32_t lanes, line, banks;
    const char *groups[3];
} gpus[] = {
    {"accesses", "gfx803", 64, 64, 32, {"aaaaaaaabbbbbbbb", "aaaabbbbccccdddd", NULL}},
    {"accesses",
     "gfx90a",
     64,
     64,
     32,
     {"aaaaaaaabbbbbbbb", "aaaabbbbccccdddd", "abcdbadcefghfehg"}},
    {"accesses",
     "gfx942",
     64,
     128,
     32,
     {"aaaaaaaabbbbbbbb", "aaaabbbbccccdddd", "abcdbadcefghfehg"}},
    {"accesses",
     "gfx950",
     64,
     128,
     64,
     {"aaaaaaaaaaaaaaaa", "aaaaaaaabbbbbbbb", "abbabaabcddcdccd"}},
    {"accesses", "gfx1030", 32, 128, 32, {"aaaaaaaa", NULL, NULL}},
    {"accesses", "gfx1100", 32, 128, 32, {"aaaaaaaa", "aaaabbbb", "abcdbadc"}},
    {"accesses", "gfx1201", 32, 128, 32, {"aaaaaaaa", "aaaabbbb", "aabbccdd"}},
    {"wave64",
     "gfx1100",
     64,
     128,
     32,
     {"aaaaaaaabbbbbbbb", "aaaabbbbccccdddd", "abcdbadcefghfehg"}},
};

struct numbers {
    uint32_t items[MAX_LANES * 4], count;
};

static void add_once(struct numbers *set, uint32_t number)
{
    for (uint32_t i = 0; i < set->count; i++)
        if (set->items[i] == number)
            return;
    set->items[set->count++] = number;
}

struct transactions {
    uint32_t needed, ideal;
};

static void serve_group(const struct hardware *gpu, const struct pattern *pattern,
                        const struct numbers *indices, struct transactions *sum)
{
    const uint32_t unit = pattern->memory == SHARED ? WORD : gpu->line;
    struct numbers units = {0};
    for (uint32_t i = 0; i < indices->count; i++)
        for (uint32_t byte = 0; byte < pattern->bytes; byte++)
            add_once(&units, (indices->items[i] * pattern->bytes + byte) / unit);
    if (pattern->memory == GLOBAL) {
        sum->needed += units.count;
        sum->ideal += (indices->count * pattern->bytes + unit - 1) / unit;
        return;
    }
    uint32_t in_bank[MAX_LANES] = {0}, most = 0;
    for (uint32_t i = 0; i < units.count; i++)
        most = (uint32_t)max_u64(most, ++in_bank[units.items[i] % gpu->banks]);
    sum->needed += most;
    sum->ideal += most > 0;
}

/* 0 if it is not known. */
static double cost_of(const struct hardware *gpu, const struct pattern *pattern)
{
    const char *groups = gpu->groups[pattern->bytes / 8];
    if (pattern->memory == GLOBAL) /* RDNA serves a wave of 64 as two of 32 */
        groups = strlen(gpu->target) > strlen("gfx942") ? gpu->groups[0] : "aaaaaaaaaaaaaaaa";
    if (!groups)
        return 0;
    struct transactions sum = {0};
    for (uint32_t first = 0; first < THREADS; first += gpu->lanes) {
        for (int group = 'a'; group <= 'h'; group++) {
            struct numbers indices = {0};
            for (uint32_t lane = 0; lane < gpu->lanes; lane++)
                if (groups[lane / 4] == group && pattern->index(first + lane, lane) != UINT32_MAX)
                    add_once(&indices, pattern->index(first + lane, lane));
            serve_group(gpu, pattern, &indices, &sum);
        }
    }
    return (double)sum.needed / sum.ideal;
}

TEST(costs_are_those_of_the_sources_indices)
{
    for (const struct hardware *gpu = gpus; gpu < gpus + COUNT(gpus); gpu++) {
        const char *rows =
            print("\n%s", rows_of(0,
                                  "disasm waves/%s.tar.xz --all --target %s --block 48,4 "
                                  "--where 'defined(access_note)' --columns name,access_cost",
                                  gpu->file, gpu->target));
        for (const struct pattern *each = patterns; each < patterns + COUNT(patterns); each++) {
            const char *start = print("\n%s,", each->name);
            assert_int_equal(count_of(rows, start), 1);
            const char *cell = strstr(rows, start) + strlen(start);
            const double found = *cell == '\n' ? 0 : strtod(cell, NULL), cost = cost_of(gpu, each);
            if (found < cost - 0.01 || found > cost + 0.01)
                fail_msg("%s in %s for %s: %g, not %g", each->name, gpu->file, gpu->target, found,
                         cost);
        }
    }
}

TEST(each_form_costs_what_its_name_says)
{
    struct span rows =
        span_of(rows_of(0, "disasm waves/accesses.tar.xz --all --kernel is_ --block 256 "
                           "--where 'defined(access_note)' --columns name,access_cost"));
    assert_int_equal(count_of(span_chars(rows), "\n"), 22);
    while (rows.size) {
        struct span cost = span_split(&rows, '\n');
        const struct span name = span_split(&cost, ',');
        assert_contains(print("%.*s", SPAN_PRINT(name)), print("is_%.*s_", SPAN_PRINT(cost)));
    }
}

TEST(each_case_breaks_only_the_rule_in_its_name)
{
    struct span rows = span_of(
        rows_of(1, "lint waves/cases.tar.xz --by kernel --columns name,warnings,rules,target"));
    assert_int_equal(count_of(span_chars(rows), "\n"), 4 * 33);
    while (rows.size) {
        const struct span line = span_split(&rows, '\n');
        const char *row = print("%.*s", SPAN_PRINT(line));
        char rule[32] = {0};
        for (size_t i = 0; strncmp(row + i, "__", 2) != 0; i++)
            rule[i] = (char)(row[i] == '_' ? '-' : row[i]);
        if (strcmp(rule, "clean") == 0)
            assert_contains(row, ",0,");
        else
            assert_true(!strstr(row, ",0,") && strstr(row, print(",%s,", rule)));
    }
}

TEST(messages_use_amds_words)
{
    const char *messages =
        rows_of(1, "lint waves/cases.tar.xz --target gfx942 --columns name,message");
    assert_contains(messages, "spilled to scratch memory");
    assert_contains(messages, "amdgpu_waves_per_eu");
    assert_contains(messages, "this LDS load");
    assert_lacks(messages, "shared memory");
    assert_lacks(messages, "warp");
    assert_contains(messages, "local_array__chosen,\"a condition selects");
    assert_contains(messages, "align the array to 16 bytes");
    assert_int_equal(count_of(messages, "division__long,"), 1);
    assert_contains(messages, "division__long,\"a 64-bit division");
    assert_contains(messages, "division__in_floats,\"a 24-bit division");
    assert_contains(rows_of(1, "lint waves/cases.tar.xz --target gfx1100 --kernel stored_column"),
                    "lanes are 512 bytes apart, so several of them hit the same bank");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(costs_are_those_of_the_sources_indices),
        cmocka_unit_test(each_form_costs_what_its_name_says),
        cmocka_unit_test(each_case_breaks_only_the_rule_in_its_name),
        cmocka_unit_test(messages_use_amds_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
