/* The expected figures are those that cuobjdump and ptxas -v print for the fixtures. */
#include <lz4.h>

#include "parsers/elf/elf.h"
#include "tests/nvidia/harness.h"

static struct parsed *cubin(const char *name)
{
    return expanded(&cubin_format, fixture(name));
}

static struct span cuda12_cubin(size_t entry)
{
    const struct parsed *fatbin = expanded(&fatbin_format, fixture("demo-lz4.fatbin"));
    const struct child *child = &fatbin->children.items[entry];
    char *decoded = arena_allocate(&results, child->decoded_size, 1);
    assert_int_equal(LZ4_decompress_safe(span_chars(span_at(fatbin->parse.bytes, child->at)),
                                         decoded, (int)child->at.size, (int)child->decoded_size),
                     child->decoded_size);
    return (struct span){(const uint8_t *)decoded, child->decoded_size};
}

struct place {
    struct extent row, content;
};

static struct place section_named(struct span bytes, const char *name)
{
    struct parse *parse = &prepared(&cubin_format, bytes)->parse;
    struct elf elf;
    assert_true(elf_open(&elf, parse));
    for (uint64_t i = 1; i < elf.section_count; i++) {
        const struct elf_section section = elf_section(&elf, i, NULL);
        if (span_is(elf_section_name(parse, &elf, &section), name))
            return (struct place){elf_section_row(&elf, i), section.at};
    }
    fail_msg("no section is named %s", name);
    abort();
}

static struct parsed *kernel_fields(const struct parsed *object, const char *name)
{
    return described_child(object, KIND_KERNEL, kernel_named(object, name)->anchor);
}

static struct parsed *cubin_with(struct span bytes, uint64_t offset, size_t width, uint64_t value)
{
    return exercised(&cubin_format, patched(bytes, (struct extent){offset, width}, value));
}

static void check_demo_for_hopper(const struct parsed *demo)
{
    assert_clean(&demo->parse.diagnostics);
    assert_span_equal(demo->parse.identity.target, "sm_90a");
    assert_int_equal(demo->kernels.count, 10);

    const struct kernel *gemm = kernel_named(demo, "gemmIdLi16");
    assert_clean(&gemm->diagnostics);
    assert_figure(gemm, FIGURE_REGISTERS, 28);
    assert_figure(gemm, FIGURE_SHARED, sizeof(double) * (16 * 16 + 16 * 17));
    assert_figure(gemm, FIGURE_SHARED_RESERVED, 1024);
    assert_figure(gemm, FIGURE_DYNAMIC_SHARED, FIGURE_UNKNOWN);
    assert_figure(gemm, FIGURE_BARRIERS, 1);
    assert_figure(gemm, FIGURE_SPILLS, 0);
    assert_figure(gemm, FIGURE_MAX_THREADS, 256);
    assert_figure(gemm, FIGURE_MAX_REGISTERS, FIGURE_UNKNOWN);
    assert_figure(gemm, FIGURE_PARAMETER_COUNT, 7);
    assert_figure(gemm, FIGURE_PARAMETER_BYTES, 48);
    assert_string_equal(slots_text(gemm, SLOT_PARAMETER), "0:8 8:8 16:8 24:4 28:4 32:4 40:8");
    assert_string_equal(slots_text(gemm, SLOT_CONSTANT_BANK), "0:576");

    assert_figure(kernel_named(demo, "reduce"), FIGURE_MAX_REGISTERS, 128);
    assert_figure(kernel_named(demo, "fill"), FIGURE_SHARED, 0);
    assert_figure(kernel_named(demo, "fill"), FIGURE_BARRIERS, 0);
    assert_figure(kernel_named(demo, "stencil"), FIGURE_STACK, 64);
    assert_figure(kernel_named(demo, "exchange"), FIGURE_CLUSTER_X, 2);
    assert_figure(kernel_named(demo, "exchange"), FIGURE_CLUSTER_Z, 1);
}

TEST(both_abis_give_the_same_figures)
{
    check_demo_for_hopper(cubin("demo.cubin"));
    check_demo_for_hopper(expanded(&cubin_format, cuda12_cubin(1)));
    const struct parsed *ampere = expanded(&cubin_format, cuda12_cubin(0));
    assert_span_equal(ampere->parse.identity.target, "sm_80");
    assert_figure(kernel_named(ampere, "reduce"), FIGURE_SHARED, 1024);
    assert_figure(kernel_named(ampere, "reduce"), FIGURE_SHARED_RESERVED, 0);
}

TEST(a_callee_is_a_function_within_its_kernel)
{
    const struct parsed *demo = cubin("demo.cubin");
    const struct kernel *callee = kernel_named(demo, "$_ZN4demo5blend");
    assert_int_equal(callee->kind, KIND_FUNCTION);
    assert_true(extent_holds(kernel_named(demo, "stencil")->code, callee->code.offset));
    assert_figure(callee, FIGURE_STACK, FIGURE_UNKNOWN);
    assert_finding(&callee->diagnostics, COMPLETE, "part of its caller");
}

TEST(spills_are_counted_only_where_the_toolkit_marks_them)
{
    assert_figure(kernel_named(cubin("spill-before.cubin"), "mix"), FIGURE_SPILLS, 0);
    const struct parsed *after = cubin("spill-after.cubin");
    const struct kernel *mix = kernel_named(after, "mix");
    assert_figure(mix, FIGURE_SPILLS, 206);
    assert_figure(mix, FIGURE_STACK, 216);
    const struct field *first = field_in(kernel_fields(after, "mix"), "spill", "offset");
    assert_true(first->ordinal == 0 && first->number % 16 == 0 && first->number < mix->code.size);

    mix = kernel_named(cubin_with(after->parse.bytes, first->at.offset - 4, 4, 7), "mix");
    assert_figure(mix, FIGURE_SPILLS, FIGURE_UNKNOWN);
    assert_finding(&mix->diagnostics, PARTIAL, "unknown kind");

    const struct kernel *old = kernel_named(expanded(&cubin_format, cuda12_cubin(0)), "stencil");
    assert_figure(old, FIGURE_SPILLS, FIGURE_UNKNOWN);
    assert_finding(&old->diagnostics, COMPLETE, "before CUDA 12.8");
}

TEST(unlinked_code_says_what_its_stack_leaves_out)
{
    const struct parsed *unlinked = cubin("spill-unlinked.cubin");
    assert_finding(&unlinked->parse.diagnostics, COMPLETE, "relocatable");
    const struct kernel *mix = kernel_named(unlinked, "mix");
    assert_figure(mix, FIGURE_STACK, FIGURE_UNKNOWN);
    assert_figure(mix, FIGURE_SPILLS, 206);
    assert_finding(&mix->diagnostics, COMPLETE, "its own frame is 216 bytes");
    assert_figure(kernel_named(unlinked, "clear"), FIGURE_STACK, FIGURE_UNKNOWN);
}

TEST(ptx_is_laid_out_as_ptxas_does_it)
{
    static const enum figure shared_figures[] = {
        FIGURE_SHARED,  FIGURE_MAX_THREADS, FIGURE_BLOCK_X,         FIGURE_BLOCK_Y,
        FIGURE_BLOCK_Z, FIGURE_CLUSTER_X,   FIGURE_PARAMETER_COUNT, FIGURE_PARAMETER_BYTES};
    const struct span layout = fixture("layout.ptx");
    const struct extent digit = {span_find(layout, SPAN("sm_80")) + 3, 1};
    const struct parsed *pairs[][2] = {
        {expanded(&ptx_format, fixture("demo.ptx")), cubin("demo.cubin")},
        {expanded(&ptx_format, layout), cubin("layout-sm_80.cubin")},
        {expanded(&ptx_format, patched(layout, digit, '9')), cubin("layout-sm_90.cubin")},
    };
    for (size_t i = 0; i < COUNT(pairs); i++) {
        assert_true(pairs[i][1]->kernels.count >= 5);
        for (size_t k = 0; k < pairs[i][1]->kernels.count; k++) {
            const struct kernel *built = &pairs[i][1]->kernels.items[k];
            if (built->kind != KIND_KERNEL)
                continue;
            const struct kernel *source = kernel_named(pairs[i][0], span_chars(built->name));
            assert_string_equal(slots_text(source, SLOT_PARAMETER),
                                slots_text(built, SLOT_PARAMETER));
            for (size_t f = 0; f < COUNT(shared_figures); f++)
                assert_figure(source, shared_figures[f], built->figures.of[shared_figures[f]]);
        }
    }
    const struct kernel *large = kernel_named(pairs[1][1], "large");
    assert_string_equal(slots_text(large, SLOT_PARAMETER), "0:4 64:8192 8256:8");
    assert_span_equal(large->slots.items[2].usage, ".ptr .global");
    assert_figure(kernel_named(pairs[1][1], "required"), FIGURE_BARRIERS, 4);
}

TEST(the_wrapper_wins_and_disagreement_is_said)
{
    const struct span family = fixture("family.cubin");
    const struct parsed *bare = expanded(&cubin_format, family);
    assert_span_equal(bare->parse.identity.target, "sm_100f");
    assert_int_equal(bare->kernels.count, 1); /* not twice, for its second copy */
    assert_clean(&expanded_as(&cubin_format, family, "sm_100f")->parse.diagnostics);
    const struct parsed *other = expanded_as(&cubin_format, fixture("demo.cubin"), "sm_90");
    assert_span_equal(other->parse.identity.target, "sm_90");
    assert_finding(&other->parse.diagnostics, COMPLETE,
                   "target as sm_90, but the code says sm_90a");

    const struct parsed *future = cubin_with(family, 7, 1, 0x42);
    assert_finding(&future->parse.diagnostics, PARTIAL, "ABI 0x42");
    assert_span_equal(future->parse.identity.target, "");
    assert_int_equal(future->kernels.count, 1);
}

TEST(fields_lead_to_the_bytes_of_their_figures)
{
    const struct parsed *demo = cubin("demo.cubin");
    const struct parsed *fields = kernel_fields(demo, "stencil");
    const char *const places[][2] = {{"figures", "registers"},
                                     {"figures", "stack_bytes"},
                                     {"figures", "parameter_bytes"},
                                     {"parameter", "offset"}};
    for (size_t i = 0; i < COUNT(places); i++) {
        const struct field *field = field_in(fields, places[i][0], places[i][1]);
        assert_true(field->number);
        assert_int_equal(span_uint(demo->parse.bytes, field->at.offset, field->at.size),
                         field->number);
    }
    assert_span_equal(field_in(kernel_fields(demo, "exchange"), "figures", "cluster")->text,
                      "2, 1, 1");
    assert_int_equal(field_in(fields, "constant bank", "size")->at.size, 576);
    assert_int_equal(section_named(demo->parse.bytes, ".symtab").content.offset +
                         24 * field_in(fields, "code", "symbol_index")->number,
                     kernel_named(demo, "stencil")->anchor);
}

TEST(the_build_and_its_records_are_described)
{
    const struct parsed *demo = cubin("demo.cubin");
    const struct parsed *fields = described(demo, (struct extent){0});
    assert_span_equal(field_in(fields, "build", "toolkit")->text, "13.0");
    assert_span_equal(field_in(fields, "build", "tool")->text, "ptxas");
    assert_true(span_starts(field_in(fields, "build", "options")->text, SPAN("-arch sm_90a")));
    assert_int_equal(field_in(fields, "build", "virtual_sm")->number, 90);
    assert_int_equal(field_in(fields, "module", "constant_bytes")->number, 16);
    fields = described(expanded(&cubin_format, cuda12_cubin(0)), (struct extent){0});
    assert_span_equal(field_in(fields, "build", "toolkit")->text, "12.4");

    fields = described(demo, section_named(demo->parse.bytes, ".nv.info").content);
    assert_string_equal(field_in(fields, "REGCOUNT", "attribute")->meaning, "REGCOUNT");
    assert_int_equal(field_in(fields, "REGCOUNT", "symbol_index")->at.size, 4);
}

TEST(a_lost_record_gives_unknown_and_never_zero)
{
    const struct span bytes = fixture("spill-after.cubin");
    const struct place own = section_named(bytes, ".nv.info.mix");
    const struct parsed *damaged[] = {
        cubin_with(bytes, own.content.offset, 1, 9),           /* a record's format */
        cubin_with(bytes, own.row.offset + 24, 8, 1ULL << 60), /* the section's offset */
        cubin_with(bytes, own.row.offset + 44, 4, 5000),       /* its owner */
        cubin_with(bytes, own.row.offset, 4, 1 << 20),         /* its name */
    };
    for (size_t i = 0; i < COUNT(damaged); i++) {
        const struct kernel *mix = kernel_named(damaged[i], "mix");
        assert_true(damaged[i]->parse.diagnostics.inspection == MALFORMED ||
                    mix->diagnostics.inspection == MALFORMED);
        assert_figure(mix, FIGURE_REGISTERS, 32);
        assert_figure(mix, FIGURE_SPILLS, FIGURE_UNKNOWN);
        assert_figure(mix, FIGURE_PARAMETER_COUNT, FIGURE_UNKNOWN);
        assert_figure(kernel_named(damaged[i], "clear"), FIGURE_PARAMETER_BYTES, 8);
    }
    assert_clean(&kernel_named(damaged[0], "clear")->diagnostics);

    const struct parsed *module =
        cubin_with(bytes, section_named(bytes, ".nv.info").content.offset + 2, 2, 0xffff);
    assert_finding(&module->parse.diagnostics, MALFORMED, "a record of .nv.info");
    assert_figure(kernel_named(module, "mix"), FIGURE_STACK, FIGURE_UNKNOWN);
}

TEST(impossible_values_are_reported)
{
    const struct parsed *sound = cubin("spill-after.cubin");
    const struct span bytes = sound->parse.bytes;
    const struct parsed *fields = kernel_fields(sound, "mix");
    const uint64_t stack = field_in(fields, "figures", "stack_bytes")->at.offset;
    const struct kernel *mix = kernel_named(cubin_with(bytes, stack, 4, UINT32_MAX), "mix");
    assert_figure(mix, FIGURE_STACK, FIGURE_UNKNOWN);
    assert_finding(&mix->diagnostics, COMPLETE, "could not determine the stack size");

    const uint64_t ordinal = field_in(fields, "parameter", "offset")->at.offset - 2;
    mix = kernel_named(cubin_with(bytes, ordinal, 2, 0), "mix");
    assert_finding(&mix->diagnostics, MALFORMED, "missing or repeated");

    const uint64_t symbol = kernel_named(sound, "mix")->anchor;
    mix = kernel_named(cubin_with(bytes, symbol + 16, 8, UINT64_MAX), "mix");
    assert_finding(&mix->diagnostics, MALFORMED, "bytes of code are not all within");
    mix = kernel_named(cubin_with(bytes, symbol + 6, 2, 900), "mix");
    assert_finding(&mix->diagnostics, MALFORMED, "section 900");
    assert_finding(&cubin_with(bytes, 40, 8, 0)->parse.diagnostics, MALFORMED, "no symbols");
    assert_finding(&cubin_with(bytes, 18, 2, 62)->parse.diagnostics, MALFORMED, "is not a cubin");
}

/* ptxas writes this for one of 23,000 kernels. Here a table is padded to put code that far out. */
TEST(a_kernel_in_section_0xfff2_is_not_taken_for_common)
{
    enum { INDEX = 0xfff2, ROW = 64 };
    const struct parsed *sound = cubin("spill-before.cubin");
    struct span bytes = sound->parse.bytes;
    struct elf elf;
    assert_true(elf_read_header(&elf, bytes, NULL));
    const struct span row = span_at(bytes, section_named(bytes, ".text.mix").row);
    const size_t padding = (INDEX - elf.section_count) * ROW;
    const struct span table = joined(span_at(bytes, elf.section_table),
                                     (struct span){arena_allocate(&results, padding, 1), padding});
    const struct kernel *mix = kernel_named(sound, "mix");
    bytes = patched(bytes, (struct extent){40, 8}, bytes.size);
    bytes = patched(bytes, (struct extent){60, 2}, INDEX + 1);
    bytes = patched(bytes, (struct extent){mix->anchor + 6, 2}, INDEX);
    const struct parsed *large = expanded(&cubin_format, joined(bytes, joined(table, row)));
    assert_int_equal(kernel_named(large, "mix")->code.offset, mix->code.offset);
}

TEST(a_cubin_is_measured_among_other_bytes)
{
    const struct span bytes = fixture("family.cubin");
    assert_ptr_equal(format_probe(bytes), &cubin_format);
    assert_int_equal(delimited(&cubin_format, joined(bytes, bytes), true), bytes.size);
    assert_int_equal(delimited(&cubin_format, fixture("demo.o"), true), NOT_FOUND);
}

TEST(every_cut_that_loses_a_section_is_reported)
{
    const struct span bytes = fixture("family.cubin");
    struct elf elf;
    assert_true(elf_read_header(&elf, bytes, NULL));
    for (size_t length = 0; length < extent_end(elf.section_table); length++) {
        const struct span cut = span_slice(bytes, 0, length);
        assert_int_equal(exercised(&cubin_format, cut)->parse.diagnostics.inspection, MALFORMED);
        forget();
    }
}

TEST(random_damage_stays_in_bounds)
{
    survive_damage(&cubin_format, "family.cubin", 1000);
    survive_damage(&cubin_format, "demo.cubin", 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_abis_give_the_same_figures),
        cmocka_unit_test(a_callee_is_a_function_within_its_kernel),
        cmocka_unit_test(spills_are_counted_only_where_the_toolkit_marks_them),
        cmocka_unit_test(unlinked_code_says_what_its_stack_leaves_out),
        cmocka_unit_test(ptx_is_laid_out_as_ptxas_does_it),
        cmocka_unit_test(the_wrapper_wins_and_disagreement_is_said),
        cmocka_unit_test(fields_lead_to_the_bytes_of_their_figures),
        cmocka_unit_test(the_build_and_its_records_are_described),
        cmocka_unit_test(a_lost_record_gives_unknown_and_never_zero),
        cmocka_unit_test(impossible_values_are_reported),
        cmocka_unit_test(a_kernel_in_section_0xfff2_is_not_taken_for_common),
        cmocka_unit_test(a_cubin_is_measured_among_other_bytes),
        cmocka_unit_test(every_cut_that_loses_a_section_is_reported),
        cmocka_unit_test(random_damage_stays_in_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
