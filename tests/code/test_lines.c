/* Source lines and Triton's records, through the commands. The answers are nvdisasm's and
 * llvm-symbolizer's. */
#include <stdlib.h>
#include <sys/stat.h>

#include "parsers/elf/elf.h"
#include "src/dwarf/line_program.h"
#include "src/dwarf/line_table.h"
#include "tests/harness/command.h"
#include "tests/harness/forge.h"

/* With no tool there are no operands, but all else is there. */
#define DISASM "disasm --disassembler absent --source-map /build=code "

static const char *fp64_row(const char *file)
{
    const char *rows = out_of(2, gpudig(DISASM "code/%s --kernel blur --format jsonl", file));
    const char *class = must_have(strstr(rows, "\"class\":\"fp64\""));
    return span_text(span_until(span_of(class), '\n'));
}

TEST(an_instruction_has_its_inline_chain)
{
    static const char *const files[] = {"blur.cubin",     "blur-unlinked.cubin",
                                        "blur.co",        "blur-gfx1201.co",
                                        "blur-dwarf4.co", "blur-embedded.co"};
    for (size_t i = 0; i < COUNT(files); i++) {
        assert_contains(fp64_row(files[i]), "\"loop_depth\":2,");
        assert_contains(fp64_row(files[i]),
                        "\"file\":\"/build/blur.cu\",\"line\":32,\"inlined\":[{\"file\":\"/build/"
                        "blur.cu\",\"line\":22}]");
    }
}

TEST(each_function_of_a_cubin_has_its_own_lines)
{
    assert_string_equal(
        rows_of(0, "mix code/blur-unlinked.cubin --kernel halve --by line --columns line"),
        "52\n54\n55\n");
    assert_string_equal(rows_of(0, "mix code/blur.cubin --kernel blur --by line --sort -fp64_ops "
                                   "--limit 1 --columns line,fp64_ops"),
                        "32,3\n");
    assert_string_equal(rows_of(0, "mix code/blur.co --by loop --columns depth,line"),
                        "1,\n2,31\n");
    assert_contains(out_of(0, gpudig("mix nvidia/demo.cubin --by line")),
                    "compile with nvcc -lineinfo");
    assert_contains(out_of(0, gpudig("mix amd/demo.co --by line")), "-gline-tables-only");
}

TEST(one_instruction_comes_with_its_source)
{
    const char *text = out_of(2, gpudig(DISASM "code/blur.cubin --kernel blur --at 0x9d4"));
    assert_contains(
        text, "// blur.cu:22  return x * DAMPING;\n// inlined at blur.cu:32  const float weight");
    assert_contains(text, "> 0009d0  F2F.F64.F32 R14, R14 ;\n");
    assert_int_equal(count_of(text, "  0009"), 6);
    assert_contains(err_of(2, gpudig(DISASM "code/blur.cubin --kernel blur --at 0x2000")),
                    "ends at 0x2000");
}

static const char *head_with_source(const char *folder)
{
    return out_of(
        2,
        gpudig("disasm code/blur.cubin --kernel halve --disassembler absent --source-map /build=%s",
               folder));
}

TEST(a_source_is_shown_only_if_it_is_a_plain_file)
{
    const char *folder = temporary_path("");
    assert_contains(head_with_source(folder), "blur.cu: file not found; --source-map");
    assert_int_equal(mkfifo(temporary_path("blur.cu"), 0600), 0);
    assert_contains(head_with_source(folder), "it is not a regular file");
    out_of(0, run_shell("cd %s && rm blur.cu && truncate -s 17M blur.cu", folder));
    assert_contains(head_with_source(folder), "over the limit");
    out_of(0, run_shell("sed 's/$/\\r/; s/values\\[LANE\\] =/\\x1b[2J\\t&/; 1s/^/\\xef\\xbb\\xbf/' "
                        "tests/fixtures/code/blur.cu >%s/blur.cu",
                        folder));
    assert_contains(head_with_source(folder),
                    "blur.cu:54  \\x1b[2J values[LANE] = halved(values[LANE], times);\n");
}

TEST(split_dwarf_says_what_it_lacks)
{
    assert_contains(out_of(0, gpudig("mix code/blur-split.co --by line")), "in a .dwo file");
    assert_lacks(out_of(0, gpudig("mix code/blur.co --by line")), ".dwo");
}

TEST(an_embedded_source_needs_no_file)
{
    const struct result result =
        gpudig("disasm code/blur-embedded.co --kernel halve --disassembler absent");
    assert_contains(result.out, "blur.cu:54  values[LANE] = halved(values[LANE], times);\n");
}

/* blur.co with another .debug_line. */
static struct span object_with(struct span lines)
{
    struct sample object = sample_file("code/blur.co");
    struct parse parse = parse_alone(sample_bytes(object), test_arena());
    struct elf elf;
    assert_true(elf_open(&elf, &parse));
    const struct span old = elf_named_bytes(&elf, SPAN(".debug_line"));
    struct sample place = {0};
    sample_add_uint(&place, (uint64_t)(old.data - object.items), 8);
    sample_add_uint(&place, old.size, 8);
    const uint64_t row = sample_find(object, sample_bytes(place));
    sample_put(object, row, object.count, 8);
    sample_put(object, row + 8, lines.size, 8);
    sample_add(&object, lines);
    return sample_bytes(object);
}

static struct line_table table_with(struct span lines)
{
    struct line_table table;
    line_table_read(&table, object_with(lines), SOURCE_LINES_SECTION);
    return table;
}

/* Of version 4, with so many files "f" in one folder. */
static struct span line_unit(struct span folder, size_t files, struct span program)
{
    struct sample unit = {0};
    sample_add(&unit, SPAN("size\4\0size\1\1\1\xfb\x0e\x0d\0\1\1\1\1\0\0\0\1\0\0\1"));
    sample_add(&unit, folder);
    sample_add_zeros(&unit, 2);
    sample_add(&unit, repeated(SPAN("f\0\1\0\0"), files));
    sample_add_zeros(&unit, 1);
    sample_put(unit, 6, unit.count - 10, 4);
    sample_add(&unit, joined(program, SPAN("\2\4\0\1\1")));
    sample_put(unit, 0, unit.count - 4, 4);
    return sample_bytes(unit);
}

TEST(a_relative_folder_starts_where_the_compiler_ran)
{
    struct line_table table = table_with(line_unit(SPAN("inc"), 1, SPAN("\x21")));
    assert_null(table.fault);
    assert_string_equal(frame_at(&table, 1, 0).file->path, "/build/inc/f");
    assert_int_equal(frame_at(&table, 1, 0).line, 2);
    assert_null(frame_at(&table, 5, 0).file);
    line_table_free(&table);
}

TEST(a_line_table_takes_memory_by_its_size_or_is_refused)
{
    struct line_table table =
        table_with(line_unit(repeated(SPAN("/a"), 60000), 60000, SPAN("\x21")));
    assert_int_equal(table.rows.count, 2);
    assert_true(table.arena.total < 4 * MIB);
    line_table_free(&table);

    table = table_with(line_unit(SPAN("/a"), 1, repeated(SPAN("\x21"), MAX_LINE_ROWS)));
    assert_contains(table.fault, "over the limit");
    assert_int_equal(table.rows.count, 0);
    line_table_free(&table);
}

TEST(a_refused_line_table_is_no_clean_exit)
{
    const char *path = write_temporary("cut.co", object_with(SPAN("\xff\xff\0\0\4\0")));
    out_of(3, gpudig("mix %s --by line", path));
    out_of(0, gpudig("mix %s --by loop", path));
    out_of(0, gpudig("mix nvidia/spill-before.cubin --by line"));
}

TEST(a_line_table_that_is_cut_anywhere_says_so)
{
    const struct span whole = line_unit(SPAN("/a"), 2, SPAN("\x21\4\2\3\x7f\x21"));
    for (size_t size = 5; size < whole.size; size++) {
        const struct sample cut = sample_of(span_slice(whole, 0, size));
        if (size % 2) /* and its length agrees */
            sample_put(cut, 0, size - 4, 4);
        struct line_table table = table_with(sample_bytes(cut));
        if (table.fault)
            assert_contains(table.fault, "damaged: the line table at 0x0");
        else /* only whole instructions that make no row are left */
            assert_int_equal(table.rows.count, 0);
        line_table_free(&table);
    }
}

static const char *with_record(const char *folder, const char *fixture, const char *record)
{
    mkdir(temporary_path(folder), 0700);
    write_temporary(print("%s/k.json", folder), span_of(record));
    return write_temporary(print("%s/k%s", folder, strrchr(fixture, '.')),
                           read_file(print("tests/fixtures/code/%s", fixture)));
}

#define RECORD(hash, shared)                                                                       \
    "{\"name\":\"halve\",\"hash\":\"" hash                                                         \
    "\",\"num_warps\":4,\"warp_size\":32,\"num_stages\":2,\"shared\":" #shared "}"

TEST(tritons_record_gives_the_true_occupancy)
{
    const char *path = with_record("a", "blur.cubin", "\xef\xbb\xbf" RECORD("a", 131072) "\r\n");
    assert_string_equal(
        rows_of(0, "kernels %s --columns name,occupancy,launch_shared_bytes,configuration", path),
        "halve,6,131072,warps=4 stages=2 shared=131072\nblur,100,,\n");
    out_of(0, gpudig("check %s --gpu H100", path));
    const char *other = with_record("b", "blur.cubin", RECORD("b", 0));
    assert_string_equal(rows_of(0, "size %s %s --by duplicate --columns name", path, other),
                        "blur\n");
    assert_contains(rows_of(0, "size %s %s --by saving", path, other), "\"1 extra instance must");
    assert_contains(
        out_of(1, gpudig("check %s --gpu gfx942", with_record("c", "blur.co", RECORD("c", 98304)))),
        "cannot launch with 128 threads and 98,304 bytes");
}

TEST(a_foreign_record_is_only_a_note)
{
    static const char *const records[] = {
        "{\"name\": 3}", "[1, 2]", "null",
        "{\"name\": \"x\", \"shared\": true, \"seed\": 18446744073709551615}",
        "{\"num_warps\": 4, \"BLOCK\": 64}"};
    for (size_t i = 0; i < COUNT(records); i++) {
        const char *path = with_record("d", "blur.cubin", records[i]);
        assert_contains(rows_of(0, "tree %s --depth 0 --columns limitations", path),
                        "it is not Triton metadata");
        out_of(0, gpudig("check %s --gpu H100", path));
    }
}

TEST(a_damaged_record_stops_a_gate)
{
    static const char *const records[][2] = {
        {"", "line 1"},
        {"{\n\"name\"", "line 2"},
        {RECORD("d", -1), "\"shared\" is missing, or"},
        {RECORD("d", 1.5), "\"shared\" is missing, or"},
        {"{\"num_warps\":4,\"shared\":0}", "\"name\""},
        {"{\"name\":\"halve\",\"num_stages\":4,\"shared\":0}", "\"num_warps\""},
        {"{\"name\":\"halve\",\"num_warps\":4,\"shared\":0,\"tmem_size\":\"all\"}",
         "\"tmem_size\""}};
    for (size_t i = 0; i < COUNT(records); i++) {
        const char *path = with_record("d", "blur.cubin", records[i][0]);
        assert_contains(err_of(3, gpudig("check %s --gpu H100", path)), records[i][1]);
    }
}

TEST(a_record_of_triton_2_has_the_vendors_warp)
{
    static const char record[] = "{\"num_warps\": 8, \"shared\": 262144, \"name\": \"halve\"}";
    assert_contains(
        out_of(1, gpudig("check %s --gpu H100", with_record("e", "blur.cubin", record))),
        "256 threads");
    assert_contains(out_of(1, gpudig("check %s --gpu gfx942", with_record("e", "blur.co", record))),
                    "512 threads");
}

TEST(a_record_gives_the_columns_of_tensor_memory)
{
    const char *path = with_record(
        "f", "blur.cubin", "{\"name\":\"halve\",\"num_warps\":4,\"shared\":0,\"tmem_size\":768}");
    struct document *document = explore_path(path, NULL);
    assert_int_equal(node_identity(document->root)->triton->tensor_columns, 768);
    document_close(document);
}

TEST(a_record_is_read_beside_its_kernel_in_an_archive)
{
    with_record("g", "blur.cubin", RECORD("g", 240000));
    with_record("h", "blur.cubin", RECORD("h", 16));
    out_of(0, run_shell("cd %s && tar czf a.tgz g h && tar cf b.tar g/k.json h g/k.cubin",
                        temporary_path("")));
    const char *const archives[] = {temporary_path("a.tgz"), temporary_path("b.tar"),
                                    "code/triton.zip"};
    for (size_t i = 0; i < COUNT(archives); i++) {
        assert_string_equal(
            rows_of(0,
                    "kernels %s --kernel halve --sort member --columns member,launch_shared_bytes",
                    archives[i]),
            "g/k.cubin,240000\nh/k.cubin,16\n");
        assert_contains(out_of(1, gpudig("check %s --gpu H100", archives[i])), "cannot launch");
    }
}

TEST(a_record_comes_from_the_layer_that_has_it_last)
{
    with_record("i", "blur.cubin", RECORD("i", 16));
    static const char *const uppers[][2] = {
        {"sed -i s/16/240000/ i/k.json; tar cf - i/k.json", "240000\n"},
        {"touch i/.wh.k.json; tar cf - i/.wh.k.json", "\n"},
        {"tar cf - i/k.cubin", "16\n"}};
    const char *top = temporary_path("");
    out_of(0, run_shell("cd %s && mkdir image && tar czf image/lower i && "
                        "echo '[{\"Config\":\"c.json\",\"Layers\":[\"lower\",\"upper\"]}]' "
                        ">image/manifest.json && echo {} >image/c.json",
                        top));
    for (size_t i = 0; i < COUNT(uppers); i++) {
        out_of(0, run_shell("cd %s && (%s) >image/upper", top, uppers[i][0]));
        assert_string_equal(
            rows_of(0, "kernels %simage --kernel halve --columns name,launch_shared_bytes", top),
            print("halve,%s", uppers[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_instruction_has_its_inline_chain),
        cmocka_unit_test(each_function_of_a_cubin_has_its_own_lines),
        cmocka_unit_test(one_instruction_comes_with_its_source),
        cmocka_unit_test(a_source_is_shown_only_if_it_is_a_plain_file),
        cmocka_unit_test(split_dwarf_says_what_it_lacks),
        cmocka_unit_test(an_embedded_source_needs_no_file),
        cmocka_unit_test(a_relative_folder_starts_where_the_compiler_ran),
        cmocka_unit_test(a_line_table_takes_memory_by_its_size_or_is_refused),
        cmocka_unit_test(a_refused_line_table_is_no_clean_exit),
        cmocka_unit_test(a_line_table_that_is_cut_anywhere_says_so),
        cmocka_unit_test(tritons_record_gives_the_true_occupancy),
        cmocka_unit_test(a_foreign_record_is_only_a_note),
        cmocka_unit_test(a_damaged_record_stops_a_gate),
        cmocka_unit_test(a_record_of_triton_2_has_the_vendors_warp),
        cmocka_unit_test(a_record_gives_the_columns_of_tensor_memory),
        cmocka_unit_test(a_record_is_read_beside_its_kernel_in_an_archive),
        cmocka_unit_test(a_record_comes_from_the_layer_that_has_it_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
