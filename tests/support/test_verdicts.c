/* Whether a program runs: the rule for `partial`, and that every command gives the same answer. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/harness/command.h"
#include "tests/harness/forge.h"

/* ---- Programs to order ---- */

enum { FORGED_LTO_IR = 8, MAX_IMAGES = 4, MAX_UNITS = 10, MAX_PROGRAMS = 2 };

struct image {
    unsigned kind; /* enum forged_kind */
    uint32_t sm;
    uint32_t version; /* of PTX */
    bool is_template; /* its kernels are instances of one */
};

/* A fatbin, all of whose images have the same two kernels. */
struct unit {
    struct image images[MAX_IMAGES]; /* ends early with a kind of 0 */
};

static void rename_all(struct sample bytes, const char *old, const char *new)
{
    while (span_find(sample_bytes(bytes), span_of(old)) != NOT_FOUND)
        sample_patch(bytes, span_of(old), span_of(new));
}

/* An empty body would be a stub. */
#define WORK "{ st.global.u32 [0], 1; ret; }\n"

static struct span payload_of(struct image image, unsigned serial)
{
    enum { SM_IN_ELF_FLAGS = 49 };
    const char *first = image.is_template ? "t<>" : print("k%02u", serial);
    const char *second = image.is_template ? print("t<%02u>", serial) : print("kk%03u", serial);
    if (image.kind == FORGED_LTO_IR)
        return SPAN("opaque");
    if (image.kind == FORGED_PTX)
        return span_of(print(".version %u.%u\n.target sm_%u\n.entry %s() " WORK ".entry %s() " WORK,
                             image.version / 100, image.version % 100, image.sm, first, second));
    const struct sample cubin = sample_file("nvidia/spill-before.cubin");
    sample_put(cubin, SM_IN_ELF_FLAGS, image.sm, 1);
    rename_all(cubin, "mix", first);
    rename_all(cubin, "clear", second);
    return sample_bytes(cubin);
}

static bool is_same_image(struct image a, struct image b)
{
    return a.kind == b.kind && a.sm == b.sm;
}

static struct span program_of(const struct unit *units, size_t count, struct image left_out)
{
    struct span bytes = {0};
    for (unsigned i = 0; i < count; i++) {
        struct forged_entry entries[MAX_IMAGES];
        size_t kept = 0;
        for (const struct image *image = units[i].images;
             image < units[i].images + MAX_IMAGES && image->kind; image++)
            if (!is_same_image(*image, left_out))
                entries[kept++] = (struct forged_entry){
                    .kind = image->kind, .sm = image->sm, .payload = payload_of(*image, i)};
        bytes = joined(bytes, forge_fatbin(entries, kept));
    }
    return bytes;
}

/* clang-format off */
#define CUBIN(sm) {FORGED_CUBIN, sm, 0, false}
#define VARIANT(sm) {FORGED_CUBIN, sm, 0, true}
#define PTX(sm, version) {FORGED_PTX, sm, version, false}
#define LTO_IR(sm) {FORGED_LTO_IR, sm, 0, false}
/* clang-format on */

/* So many fatbins that are built alike. */
struct batch {
    size_t count;
    struct unit unit;
};

static const char *write_batches(const struct batch batches[3])
{
    struct unit units[2 * MAX_UNITS];
    size_t count = 0;
    for (size_t i = 0; i < 3; i++)
        for (size_t k = 0; k < batches[i].count; k++)
            units[count++] = batches[i].unit;
    return write_temporary("program", program_of(units, count, (struct image){0}));
}

/* ---- Cases ---- */

TEST(what_is_missing_by_mistake_makes_it_partial)
{
    static const struct {
        const char *story, *gpu, *verdict;
        struct batch batches[3];
    } cases[] = {
        /* clang-format off */
        {"nine files lack a flag", "H100", "partial",
         {{9, {{CUBIN(80)}}}, {1, {{CUBIN(80), CUBIN(90)}}}}},
        {"one file lacks a flag", "H100", "partial",
         {{1, {{CUBIN(80)}}}, {9, {{CUBIN(80), CUBIN(90)}}}}},
        {"so too beside code for newer GPUs", "H100", "partial",
         {{1, {{CUBIN(80)}}}, {8, {{CUBIN(80), CUBIN(90)}}}, {1, {{CUBIN(100)}}}}},
        {"one kernel of its own excuses few", "H100", "partial",
         {{6, {{CUBIN(80)}}}, {9, {{CUBIN(80), CUBIN(90)}}}, {1, {{CUBIN(90)}}}}},
        {"nor most of the program", "H100", "partial",
         {{9, {{CUBIN(80)}}}, {2, {{CUBIN(80), CUBIN(90)}}}, {1, {{CUBIN(90)}}}}},
        {"its own stands in for an older one's", "H100", "native",
         {{2, {{CUBIN(80)}}}, {9, {{CUBIN(80), CUBIN(90)}}}, {1, {{CUBIN(90)}}}}},
        {"one file has nvcc's default", "T4", "partial",
         {{9, {{CUBIN(90)}}}, {1, {{CUBIN(75), PTX(75, 900)}}}}},
        {"so too on a later GPU", "B200", "partial",
         {{9, {{CUBIN(90)}}}, {1, {{CUBIN(75), PTX(75, 900)}}}}},
        {"a remnant of its own", "T4", "partial", {{9, {{CUBIN(90)}}}, {1, {{CUBIN(75)}}}}},
        {"a few need a newer GPU", "T4", "native",
         {{9, {{CUBIN(75), CUBIN(80)}}}, {1, {{CUBIN(80)}}}}},
        {"each architecture has its own", "T4", "native",
         {{2, {{CUBIN(75)}}}, {2, {{CUBIN(75), CUBIN(90)}}}, {6, {{CUBIN(90)}}}}},
        {"two files lack different flags", "H100", "partial",
         {{1, {{CUBIN(75)}}}, {1, {{CUBIN(80)}}}, {8, {{CUBIN(75), CUBIN(80), CUBIN(90)}}}}},
        {"a template has variants for older ones", "H100", "native",
         {{1, {{VARIANT(75)}}}, {1, {{VARIANT(80)}}}, {8, {{CUBIN(75), CUBIN(80), CUBIN(90)}}}}},
        {"a template lacks a flag", "H100", "partial",
         {{2, {{VARIANT(80)}}}, {8, {{CUBIN(80), CUBIN(90)}}}}},
        {"only its own code loads", "H100", "partial", {{9, {{CUBIN(80)}}}, {3, {{CUBIN(90)}}}}},
        {"most is compiled on loading", "H100", "jit", {{1, {{CUBIN(90)}}}, {2, {{PTX(80, 800)}}}}},
        {"the driver refuses one file", "H100 --driver 580", "partial",
         {{9, {{CUBIN(90)}}}, {1, {{PTX(80, 901)}}}}},
        {"pruning has emptied a few", "H100", "native", {{9, {{CUBIN(90)}}}, {1, {{{0}}}}}},
        {"pruning has emptied most", "H100", "partial", {{1, {{CUBIN(90)}}}, {9, {{{0}}}}}},
        {"LTO IR beside a cubin", "H100", "native", {{1, {{CUBIN(90), LTO_IR(90)}}}}},
        {"LTO IR for a newer GPU", "H100", "partial", {{9, {{CUBIN(90)}}}, {1, {{LTO_IR(100)}}}}},
        {"LTO IR that may link", "H100", "", {{9, {{CUBIN(90)}}}, {1, {{LTO_IR(90)}}}}},
        /* clang-format on */
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct result result = gpudig("support %s --gpu %s --columns verdict --format csv",
                                            write_batches(cases[i].batches), cases[i].gpu);
        if (strcmp(result.out, print("verdict\n%s\n", cases[i].verdict)) != 0)
            fail_msg("%s: %s%s", cases[i].story, result.out, result.err);
    }
}

TEST(partial_names_what_is_missing)
{
    const char *path =
        write_batches((struct batch[3]){{1, {{CUBIN(80)}}}, {9, {{CUBIN(80), CUBIN(90)}}}});
    assert_contains(rows_of(1, "support %s --gpu H100 --columns reason", path),
                    "it lacks 2 kernels, such as kk000 (sm_80)");
}

TEST(the_driver_for_jit_is_told_apart)
{
    const char *path = write_batches((struct batch[3]){{1, {{PTX(75, 700), PTX(90, 900)}}}});
    assert_string_equal(rows_of(0, "support %s --columns jit_least_driver", path), "450\n");
    path = write_batches((struct batch[3]){{1, {{CUBIN(90), PTX(90, 903)}}}});
    assert_string_equal(rows_of(0, "support %s --columns least_driver,jit_least_driver", path),
                        "580,610\n");
}

static const char *make_folder(const char *name)
{
    const char *path = temporary_path(name);
    assert_int_equal(mkdir(path, 0700), 0);
    return path;
}

TEST(other_back_ends_count_only_if_there_is_no_other)
{
    const char *folder = make_folder("back-ends");
    static const struct {
        const char *name, *fixture;
        int status;
    } steps[] = {{"vulkan", "spirv/demo.spv", 3},
                 {"rocm", "amd/v5.co", 1},
                 {"cuda", "nvidia/demo.cubin", 0},
                 {"lto", "nvidia/lto.fatbin", 3}};
    for (size_t i = 0; i < COUNT(steps); i++) {
        write_temporary(print("back-ends/%s", steps[i].name), fixture(steps[i].fixture));
        out_of(steps[i].status, gpudig("support %s --gpu H100", folder));
        out_of(steps[i].status, gpudig("check %s --gpu H100", folder));
    }
    out_of(0, gpudig("check %s --gpu H100 --kind cubin", folder));
    out_of(0, gpudig("support %s --gpu H100 --where 'defined(verdict)'", folder));
    out_of(0, gpudig("support %s --gpu MI250", folder));
    out_of(1, gpudig("support amd/v5.co nvidia/demo.cubin --gpu H100")); /* each was asked about */
}

TEST(a_product_may_have_a_processor)
{
    assert_contains(rows_of(1, "support nvidia/demo.so --gpu GH200 --columns verdict,reason"),
                    "no,\"the program is for x86");
    assert_contains(out_of(1, gpudig("check nvidia/demo.so --gpu GH200")), "host CPU is Arm");
    out_of(0, gpudig("support nvidia/demo.fatbin --gpu GH200"));
    const struct sample library = sample_file("nvidia/demo.so");
    sample_put(library, 18, 183, 2); /* e_machine: AArch64 */
    out_of(0, gpudig("support %s --gpu GH200 --gpu H100",
                     write_temporary("arm.so", sample_bytes(library))));
}

TEST(only_a_fatbins_own_compression_needs_a_driver)
{
    const struct forged_entry entry = {FORGED_PTX, 80, forge_kernel("k"), CODEC_ZSTD, 0};
    const char *question = "--gpu A100 --columns least_driver";
    assert_string_equal(
        rows_of(0, "support %s %s", write_temporary("entry", FORGE_FATBIN(entry)), question),
        "550\n");
    assert_string_equal(
        rows_of(0, "support %s %s", write_temporary("k.zst", forge_zstd(entry.payload)), question),
        rows_of(0, "support %s %s", write_temporary("k.ptx", entry.payload), question));
}

TEST(relocatable_code_has_the_only_ptx_and_counts_once)
{
    assert_contains(rows_of(0, "size nvidia/rdc.so --by saving --columns name,cost"),
                    "drop __nv_relfatbin,\"sm_87, sm_88, sm_90 to sm_121 and future "
                    "GPUs: nothing loads");
    assert_string_equal(rows_of(0, "summary nvidia/rdc.so --columns kind,objects,kernels"),
                        "cubin,2,1\nptx,1,1\n");
    assert_string_equal(rows_of(0, "summary nvidia/rdc.so --by file --columns kernels"), "2\n");
}

TEST(an_unlinked_kernel_may_need_a_function_that_the_gpu_lacks)
{
    out_of(0, gpudig("check nvidia/stranded.fatbin --gpu A100"));
    assert_contains(out_of(3, gpudig("check nvidia/stranded.fatbin --gpu H100")),
                    "f is used but not built for this GPU");
    out_of(3, gpudig("support nvidia/stranded.fatbin --gpu H100"));
    out_of(3, gpudig("check nvidia/stranded.fatbin --gpu B200")); /* from the caller's PTX */
    out_of(0, gpudig("check nvidia/stranded-unused.fatbin --gpu H100"));
    const char *snapshot = temporary_path("stranded.snap");
    out_of(0, gpudig("snapshot nvidia/stranded-variable.fatbin -o %s", snapshot));
    out_of(0, gpudig("check %s --gpu A100", snapshot));
    assert_contains(out_of(3, gpudig("check %s --gpu H100", snapshot)), "v is used but");
}

TEST(ptx_alone_can_lack_what_it_imports)
{
    static const char *const pairs[][2] = {
        {".extern .func f();", ".visible .func f() { ret; }"},
        {".extern .global .u32 v;", ".visible .global .u32 v = 1;"},
        {".extern .global .u32 u[2], v;", ".visible .global .u32 v;"},
        {".extern .const .u32 v;", ".visible .const .u32 u[2] = {1, 2}, v = 1;"},
        {".extern .entry child();", ".visible .entry child() " WORK},
        {".extern .func f();", ".func g() { ret; }\n.visible .func f();\n.alias f, g;"},
        {".extern .shared .u32 v;", ".visible .shared .u32 v;"}};
    for (size_t i = 0; i < COUNT(pairs); i++) {
        const char *user = print(".version 8.2\n.target sm_80\n%s\n.entry k() " WORK, pairs[i][0]),
                   *maker = print(".version 8.2\n.target sm_90\n%s\n", pairs[i][1]);
        const char *path = write_temporary(
            "unlinked",
            joined(FORGE_FATBIN({.kind = FORGED_PTX, .sm = 80, .payload = span_of(user)}),
                   FORGE_FATBIN({.kind = FORGED_PTX, .sm = 90, .payload = span_of(maker)})));
        out_of(3, gpudig("check %s --gpu A100 --kernel k", path));
        out_of(0, gpudig("check %s --gpu H100", path));
    }
}

TEST(a_cubin_can_import_a_kernel_shared_memory_or_a_common_variable)
{
    static const char *const kinds[] = {"kernel", "shared", "common"};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        out_of(0, gpudig("check nvidia/stranded-%s.fatbin --gpu A100", kinds[i]));
        out_of(3, gpudig("check nvidia/stranded-%s.fatbin --gpu H100 --kernel k", kinds[i]));
    }
}

TEST(the_cost_of_a_cut_is_that_for_the_whole_object)
{
    const char *id = rows_of(0, "kernels nvidia/demo.cubin --columns id --limit 1");
    assert_string_equal(rows_of(0, "size nvidia/demo.cubin --by saving --columns cost --node %.*s",
                                (int)strlen(id) - 1, id),
                        rows_of(0, "size nvidia/demo.cubin --by saving --columns cost"));
}

TEST(the_sections_of_one_object_file_are_alternatives)
{
    out_of(3, gpudig("check amd/rdc.o --gpu MI250"));
    out_of(3, gpudig("check amd/rdc.o --gpu gfx1100"));
    out_of(1, gpudig("check amd/rdc.o --gpu MI300X"));
}

/* A bundle with one kernel, whose name has four letters. */
static struct span bundle_for_xnack(bool is_on, const char *kernel)
{
    enum { FLAGS_AT = 48, XNACK_ON = 0x300 };
    const struct sample object = sample_file("amd/v4.co");
    rename_all(object, "fill", kernel);
    if (is_on) {
        rename_all(object, "xnack-", "xnack+");
        sample_put(object, FLAGS_AT, sample_get(object, FLAGS_AT, 4) | XNACK_ON, 4);
    }
    return forge_bundle_for(
        print("hipv4-amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack%c", is_on ? '+' : '-'),
        sample_bytes(object));
}

TEST(a_program_runs_with_one_setting_of_xnack)
{
    const struct span on = bundle_for_xnack(true, "left"), off = bundle_for_xnack(false, "left");
    const char *clash = write_temporary("clash", joined(on, bundle_for_xnack(false, "rest")));
    assert_string_equal(rows_of(1, "support %s --gpu MI250 --columns verdict", clash), "partial\n");
    out_of(1, gpudig("check %s --gpu MI250", clash));
    out_of(0, gpudig("check %s --gpu MI250", write_temporary("both", joined(on, off))));

    const char *mixed = write_temporary("mixed", joined(joined(on, bundle_for_xnack(false, "rest")),
                                                        bundle_for_xnack(false, "more")));
    assert_contains(rows_of(1, "support %s --gpu MI250 --columns verdict,reason", mixed),
                    "needs xnack on");

    const char *only_on = write_temporary("on", on);
    assert_contains(rows_of(0, "support %s --gpu MI250 --columns reason", only_on),
                    "it needs xnack on");
    assert_contains(rows_of(0, "support %s --by range --columns verdict,gpus", only_on),
                    "gfx90a:sramecc+:xnack-");
}

static const char *gpus_lost(struct unit old, struct unit new)
{
    const struct image none = {0};
    return rows_of(1, "diff %s %s --by support --columns gpus_lost",
                   write_temporary("old", program_of(&old, 1, none)),
                   write_temporary("new", program_of(&new, 1, none)));
}

TEST(gpus_that_are_not_out_yet_can_be_lost_too)
{
    assert_string_equal(
        gpus_lost((struct unit){{CUBIN(120), PTX(120, 900)}}, (struct unit){{CUBIN(120)}}),
        "future GPUs\n");
    assert_string_equal(
        gpus_lost((struct unit){{CUBIN(90), CUBIN(103)}}, (struct unit){{CUBIN(90)}}),
        "\"sm_103, sm_107\"\n");
}

TEST(what_dropping_a_damaged_image_costs_is_unknown)
{
    const struct span cut = span_slice(fixture("nvidia/spill-before.cubin"), 0, 1000);
    const char *path =
        write_temporary("damaged", FORGE_FATBIN({.kind = FORGED_CUBIN, .sm = 80, .payload = cut}));
    assert_contains(rows_of(3, "size %s --by saving --columns name,cost", path),
                    "drop sm_80,unknown for the code that is damaged");
}

TEST(a_copy_for_the_gpu_itself_is_named_before_its_neighbour)
{
    const char *path = write_batches((struct batch[3]){{1, {{CUBIN(86), CUBIN(89)}}}});
    assert_contains(out_of(0, gpudig("disasm %s --kernel k00 --gpu sm_89 --driver 535", path)),
                    "sm_89");
}

/* ---- Any mix ---- */

struct mix {
    uint64_t seed;
    const char *name, *folder;
    struct unit units[MAX_PROGRAMS][MAX_UNITS];
    size_t unit_counts[MAX_PROGRAMS];
    const char *gpu;      /* such as "sm_80" */
    const char *question; /* the folder, the GPU and perhaps a driver */
};

#define PICK(state, ...)                                                                           \
    ((const uint32_t[]){__VA_ARGS__})[next_random(state) % COUNT(((const uint32_t[]){__VA_ARGS__}))]

#define EXPECT(mix, condition)                                                                     \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail_msg("seed %" PRIu64 ", %s: %s", (mix)->seed, (mix)->question, #condition);        \
    } while (0)

static struct unit random_unit(uint64_t *state)
{
    struct unit unit = {0};
    for (size_t i = 0, count = PICK(state, 1, 2, 3, 4); i < count; i++)
        unit.images[i] =
            (struct image){PICK(state, FORGED_CUBIN, FORGED_CUBIN, FORGED_CUBIN, FORGED_CUBIN,
                                FORGED_PTX, FORGED_PTX, FORGED_PTX, FORGED_LTO_IR),
                           PICK(state, 70, 75, 80, 80, 86, 90, 100),
                           PICK(state, 700, 800, 800, 808, 903, 906), false};
    return unit;
}

static void write_programs(const struct mix *mix, struct image left_out)
{
    for (size_t i = 0; i < MAX_PROGRAMS && mix->unit_counts[i]; i++)
        write_temporary(print("%s/program%zu", mix->name, i),
                        program_of(mix->units[i], mix->unit_counts[i], left_out));
}

static struct mix random_mix(const char *prefix, uint64_t seed)
{
    static const char *const others[] = {"amd/v5.co", "spirv/demo.spv", "intel/dg2.zebin"};
    struct mix mix = {.seed = seed, .name = print("%s%" PRIu64, prefix, seed)};
    uint64_t state = seed;
    mix.folder = make_folder(mix.name);
    for (size_t i = 0, count = PICK(&state, 1, 1, MAX_PROGRAMS); i < count; i++) {
        const struct unit usual = random_unit(&state);
        mix.unit_counts[i] = PICK(&state, 1, 2, 3, 5);
        for (size_t k = 0; k < mix.unit_counts[i]; k++)
            mix.units[i][k] = PICK(&state, 0, 1) ? usual : random_unit(&state);
    }
    write_programs(&mix, (struct image){0});
    for (size_t i = 0; i < COUNT(others); i++)
        if (PICK(&state, 0, 0, 1))
            write_temporary(print("%s/other%zu", mix.name, i), fixture(others[i]));
    const uint32_t sm = PICK(&state, 0, 70, 75, 80, 86, 87, 89, 90, 90, 100, 120);
    const uint32_t driver = PICK(&state, 0, 0, 0, 0, 535, 580, 610, 650);
    mix.gpu = sm ? print("sm_%u", sm) : "gfx90a";
    mix.question =
        print("%s --gpu %s%s", mix.folder, mix.gpu, driver ? print(" --driver %u", driver) : "");
    return mix;
}

static struct result ask(const struct mix *mix, const char *command, const char *columns)
{
    const struct result result =
        gpudig("%s %s --format csv --columns %s", command, mix->question, columns);
    EXPECT(mix, result.status == 0 || result.status == 1 || result.status == 3);
    return result;
}

/* Of the kernels in compat's `file,verdict` rows that start so. */
static size_t count_loading(const char *rows, const char *file)
{
    return count_of(rows, print("%s,native\n", file)) +
           count_of(rows, print("%s,compatible\n", file)) + count_of(rows, print("%s,jit\n", file));
}

static uint64_t next_number(struct span *row)
{
    uint64_t number = 0;
    return span_number(span_split(row, ','), 10, &number) ? number : 0;
}

/* `row` is support's `file,verdict,kernels,absent,least_driver`. */
static void compare_row(const struct mix *mix, struct span row, const char *kernels)
{
    const char *file = span_text(span_split(&row, ',')),
               *verdict = span_text(span_split(&row, ','));
    const uint64_t loading = next_number(&row), absent = next_number(&row),
                   driver = next_number(&row);
    if (!*verdict)
        return;
    EXPECT(mix, loading == count_loading(kernels, file));
    EXPECT(mix, absent == count_of(kernels, print("%s,absent\n", file)));
    EXPECT(mix, (strcmp(verdict, "no") == 0) == (loading == 0));
    if (!driver || (strcmp(verdict, "native") != 0 && strcmp(verdict, "jit") != 0))
        return;
    EXPECT(mix, count_of(kernels, print("%s,\n", file)) == 0);
    const struct result with_least =
        gpudig("compat %s --gpu %s --driver %" PRIu64 " --format csv --columns file,verdict", file,
               mix->gpu, driver);
    EXPECT(mix, count_loading(with_least.out, file) == loading);
}

TEST(check_compat_and_support_agree)
{
    size_t statuses[4] = {0}, partial = 0;
    for (uint64_t seed = 1; seed <= 120; seed++) {
        const struct mix mix = random_mix("agree", seed);
        const struct result compat = ask(&mix, "compat", "file,verdict"),
                            check = ask(&mix, "check", "name,figures"),
                            support =
                                ask(&mix, "support", "file,verdict,kernels,absent,least_driver");
        struct span rows = span_of(support.out);
        for (span_split(&rows, '\n'); rows.size;)
            compare_row(&mix, span_split(&rows, '\n'), compat.out);

        /* check also has a nameless row for each fatbin of LTO IR that cannot serve. */
        const size_t absent = count_of(compat.out, ",absent\n");
        EXPECT(&mix, count_of(check.out, "absent;") - count_of(check.out, "\n,") == absent);
        EXPECT(&mix, count_of(check.err, print(": %zu pass", count_loading(compat.out, ""))) == 1);
        EXPECT(&mix, check.status != 0 || support.status == 0);
        EXPECT(&mix, support.status != 1 || check.status == 1);
        EXPECT(&mix, support.status != 0 || check.status == (absent ? 1 : 0));
        statuses[support.status]++;
        partial += count_of(support.out, ",partial,");
    }
    assert_true(statuses[0] >= 10 && statuses[1] >= 10 && statuses[3] >= 10 && partial >= 10);
}

/* Whether a list such as "sm_75 to sm_89 (not sm_87) and later GPUs" has it. */
static bool lists_gpu(const char *list, uint32_t sm)
{
    for (const char *at = strchr(list, '('); at; at = strchr(at + 1, '('))
        if (lists_gpu(span_text(span_until(span_of(at + 1), ')')), sm))
            return false;
    for (const char *at = strstr(list, "sm_"); at; at = strstr(at + 1, "sm_")) {
        char *end;
        const uint64_t first = strtoul(at + strlen("sm_"), &end, 10);
        const bool is_range = span_starts(span_of(end), SPAN(" to sm_"));
        if (first == sm ||
            (is_range && first < sm && sm < strtoul(end + strlen(" to sm_"), NULL, 10)))
            return true;
    }
    return false;
}

/* What a cost says of one GPU: "lose 2 kernels", or nothing. */
static const char *fate_of(struct span cost, uint32_t sm)
{
    while (cost.size) {
        struct span fate = span_split(&cost, ';');
        if (lists_gpu(span_text(span_split(&fate, ':')), sm))
            return span_text(fate);
    }
    return "";
}

TEST(a_saving_costs_what_a_rebuild_loses)
{
    size_t losses = 0;
    for (uint64_t seed = 1; seed <= 80; seed++) {
        struct mix mix = random_mix("saving", seed);
        const struct image image = mix.units[0][0].images[0];
        const uint32_t sm = image.sm == 80 ? 86 : image.sm;
        if (image.kind == FORGED_LTO_IR)
            continue;
        mix.question = print("%s --gpu sm_%u", mix.folder, sm);
        const char *cost =
            rows_of(0, "size %s --by saving --where 'name == \"drop sm_%u%s\"' --columns cost",
                    mix.folder, image.sm, image.kind == FORGED_PTX ? " PTX" : "");
        const char *fate = fate_of(span_of(cost), sm);
        const size_t before = count_loading(ask(&mix, "compat", "file,verdict").out, "");
        write_programs(&mix, image);
        const size_t lost = before - count_loading(ask(&mix, "compat", "file,verdict").out, "");
        if (strstr(fate, "nothing loads"))
            EXPECT(&mix, lost == before);
        else if (!strstr(fate, "may lose"))
            EXPECT(&mix, lost ? strstr(fate, print("lose %zu kernels", lost)) != NULL
                              : strstr(fate, "lose") == NULL);
        losses += lost > 0;
    }
    assert_true(losses >= 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_missing_by_mistake_makes_it_partial),
        cmocka_unit_test(partial_names_what_is_missing),
        cmocka_unit_test(the_driver_for_jit_is_told_apart),
        cmocka_unit_test(other_back_ends_count_only_if_there_is_no_other),
        cmocka_unit_test(a_product_may_have_a_processor),
        cmocka_unit_test(only_a_fatbins_own_compression_needs_a_driver),
        cmocka_unit_test(relocatable_code_has_the_only_ptx_and_counts_once),
        cmocka_unit_test(an_unlinked_kernel_may_need_a_function_that_the_gpu_lacks),
        cmocka_unit_test(ptx_alone_can_lack_what_it_imports),
        cmocka_unit_test(a_cubin_can_import_a_kernel_shared_memory_or_a_common_variable),
        cmocka_unit_test(the_cost_of_a_cut_is_that_for_the_whole_object),
        cmocka_unit_test(the_sections_of_one_object_file_are_alternatives),
        cmocka_unit_test(a_program_runs_with_one_setting_of_xnack),
        cmocka_unit_test(gpus_that_are_not_out_yet_can_be_lost_too),
        cmocka_unit_test(what_dropping_a_damaged_image_costs_is_unknown),
        cmocka_unit_test(a_copy_for_the_gpu_itself_is_named_before_its_neighbour),
        cmocka_unit_test(check_compat_and_support_agree),
        cmocka_unit_test(a_saving_costs_what_a_rebuild_loses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
