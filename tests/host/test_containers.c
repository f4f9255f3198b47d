#include "tests/harness/sample.h"

#define BUNDLE "hip-bundle(amdgpu gfx90a(fill))"
#define OBJECT "elf(section(" BUNDLE "))"
#define PACKAGE OBJECT " archive(" OBJECT " " OBJECT ") file(" BUNDLE ")"

static const char *name_of(const struct node *parent, size_t index)
{
    return span_text(node_name(node_child(parent, index)));
}

TEST(every_container_leads_to_the_kernel)
{
    static const char *const cases[][2] = {
        {"host/elf32.o", OBJECT},
        {"host/big-endian.o", OBJECT},
        {"host/no-sections.so", "elf(host(" BUNDLE "))"},
        {"host/small.obj", "pe(section(" BUNDLE "))"},
        {"host/small.dll", "pe(section(" BUNDLE "))"},
        {"host/small.lib", "archive(pe(section(" BUNDLE ")))"},
        {"host/gnu.a", "archive(" OBJECT " " OBJECT ")"},
        {"host/bsd.a", "archive(" OBJECT " " OBJECT ")"},
        {"host/thin.a", "archive(" OBJECT " file unsupported)"}, /* one member lies outside */
        {"host/wheel.zip", "archive(" PACKAGE ")"},
        {"host/zip64.zip", "archive(" PACKAGE ")"},
        {"host/streamed.zip", "archive(" PACKAGE ")"},
        {"host/small.o.zst", "file(" OBJECT ")"},
        {"host/small.o.gz", "file(" OBJECT ")"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_outline(sample_open_file(cases[i][0]), cases[i][1]);
}

TEST(hosts_say_what_they_are)
{
    static const char *const cases[][2] = {
        {"host/elf32.o", "ELF x86"},
        {"host/big-endian.o", "ELF PowerPC64"},
        {"host/small.obj", "COFF x86-64"},
        {"host/small.dll", "PE x86-64"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct node *root = sample_open_file(cases[i][0]);
        struct node *section = sample_node(root, KIND_BUNDLE, 0)->parent;
        assert_string_equal(node_identity(root)->flavour, cases[i][1]);
        assert_false(node_child(section, 0)->flags & CHILD_BY_SCAN);
        assert_int_equal(sample_field(section, "section header", "offset").number,
                         section->at.offset);
        assert_non_null(sample_field(root, NULL, "machine").meaning);
    }
}

TEST(elf_tables_show_in_the_hex_pane)
{
    struct node *root = sample_open_file("amd/mixed.so");
    const struct extent all = root->at, code = sample_node(root, KIND_BUNDLE, 0)->at;
    assert_string_equal(sample_field_in(root, all, "file_size").group, "segment header");
    assert_string_equal(sample_field_in(root, all, "other").group, "symbol");
    assert_string_equal(span_text(sample_field_in(root, code, "section").text), ".hip_fatbin");
}

TEST(a_code_object_lists_its_sections_and_symbols)
{
    struct node *root = sample_open_file("amd/v5.co");
    struct node *sections = sample_load(node_child(root, 2)),
                *symbols = sample_load(node_child(root, 3));
    assert_string_equal(name_of(sections, 0), ".note");
    assert_string_equal(sample_field(node_child(sections, 0), NULL, "type").meaning, "NOTE");
    size_t fill = 0;
    while (fill + 1 < node_child_count(symbols) && strcmp(name_of(symbols, fill), "fill") != 0)
        fill++;
    assert_int_equal(node_child(symbols, fill)->at.offset, node_child(root, 0)->at.offset);
    assert_int_equal(sample_field(node_child(symbols, fill), "symbol", "size").number, 104);
}

TEST(a_damaged_elf_header_leaves_the_scan)
{
    static const struct {
        uint64_t at, value;
        const char *words;
    } faults[] = {
        {40, 0xffff, "the section table needs"},
        {58, 8, "too small"},
        {62, 99, "should hold the section names"},
        {4, 9, "header is truncated or invalid"},
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        const struct sample file = sample_file("amd/small.o");
        sample_put(file, faults[i].at, faults[i].value, 2);
        struct node *root = sample_open(file);
        assert_limited(root, MALFORMED, faults[i].words);
        assert_int_equal(sample_count(root, KIND_KERNEL), 1);
    }
}

TEST(foreign_bytes_in_a_gpu_section_are_damage)
{
    const struct sample file = sample_file("amd/mixed.so");
    sample_put(file, sample_find(file, SPAN("CCOB")) - 16, 0x5858, 2);
    assert_outline(sample_open(file),
                   "elf(section(" BUNDLE " unknown malformed hip-bundle(amdgpu gfx942(packed))))");
}

TEST(a_big_coff_object_is_read)
{
    const struct span bundle = sample_bytes(sample_file("amd/small.hipfb"));
    struct sample object = {0};
    sample_add(&object, SPAN("\0\0\xff\xff\2\0\x64\x86\0\0\0\0"
                             "\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8"));
    sample_add_zeros(&object, 16);
    sample_add_uint(&object, 1, 4);
    sample_add_zeros(&object, 8);
    sample_add(&object, SPAN(".hip_fat\0\0\0\0\0\0\0\0"));
    sample_add_uint(&object, bundle.size, 4);
    sample_add_uint(&object, 56 + 40, 4);
    sample_add_zeros(&object, 16);
    sample_add(&object, bundle);
    assert_outline(sample_open(object), "pe(section(" BUNDLE "))");
    object.count = 40;
    assert_limited(sample_open(object), MALFORMED, "the COFF header is truncated");
}

TEST(archives_resolve_long_names)
{
    static const char *const files[] = {"host/gnu.a", "host/bsd.a"};
    for (size_t i = 0; i < COUNT(files); i++) {
        struct node *root = sample_open_file(files[i]);
        assert_int_equal(node_child_count(root), 2);
        assert_string_equal(name_of(root, 0), "rodata.o");
        assert_string_equal(name_of(root, 1), "a_member_with_a_long_name.o");
        assert_string_equal(span_text(sample_field(node_child(root, 0), NULL, "mode").text),
                            "644     ");
    }
}

TEST(a_damaged_member_header_leaves_the_next)
{
    struct sample archive = sample_file("host/gnu.a");
    sample_put(archive, sample_find(archive, SPAN("rodata.o/")) + 48, 'x', 1);
    assert_outline(sample_open(archive), "archive malformed(" OBJECT ")");
    archive.count = sample_find(archive, SPAN("a_member"));
    assert_limited(sample_open(archive), MALFORMED, "the member needs");
}

TEST(a_zip_without_its_directory_keeps_its_members)
{
    static const char *const files[] = {"host/wheel.zip", "host/zip64.zip", "host/streamed.zip"};
    for (size_t i = 0; i < COUNT(files); i++) {
        struct sample zip = sample_file(files[i]);
        zip.count = sample_find(zip, SPAN("PK\1\2"));
        struct node *root = sample_open(zip);
        assert_outline(root, "archive malformed(" PACKAGE ")");
        assert_string_equal(span_text(sample_field(node_child(root, 0), NULL, "name").text),
                            "package/README");
    }
}

TEST(a_zip_member_has_its_own_faults)
{
    static const struct {
        uint64_t at, value;
        enum inspection verdict;
        const char *words;
    } faults[] = {
        {8, 1, UNREAD, "encrypted"},
        {10, 9, UNREAD, "(deflate64)"},
        {16, 0, MALFORMED, "CRC-32"},
        {24, 9, MALFORMED, "claimed"},
        {42, 1, MALFORMED, "local header is missing"},
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        const struct sample zip = sample_file("host/wheel.zip");
        const uint64_t entry = node_child(sample_open(zip), 1)->anchor;
        sample_put(zip, entry + faults[i].at, faults[i].value, 2);
        struct node *root = sample_open(zip);
        assert_limited(node_child(root, 1), faults[i].verdict, faults[i].words);
        assert_int_equal(sample_count(node_child(root, 2), KIND_KERNEL), 2);
    }
}

TEST(a_damaged_directory_entry_leaves_the_others)
{
    const struct sample zip = sample_file("host/wheel.zip");
    sample_patch(zip, SPAN("PK\1\2"), SPAN("??"));
    struct node *root = sample_open(zip);
    assert_outline(root, "archive malformed(" PACKAGE ")");
    assert_int_equal(sample_field(root, "end of directory", "entry_count").number, 5);
}

TEST(frames_in_a_row_are_one_stream)
{
    static const char *const files[] = {"host/small.o.zst", "host/small.o.gz"};
    const size_t size = sample_file("amd/small.o").count;
    for (size_t i = 0; i < COUNT(files); i++) {
        struct sample stream = sample_file(files[i]);
        sample_add_file(&stream, files[i]);
        assert_int_equal(node_child(sample_open(stream), 0)->branch.decoded_size, 2 * size);
        stream.count = 500;
        assert_limited(node_child(sample_open(stream), 0), MALFORMED, "corrupt or truncated");
    }
}

/* pzstd puts one before each frame, and the seekable format ends with one. */
TEST(skippable_zstd_frames_are_part_of_the_stream)
{
    struct sample stream = {0};
    for (size_t i = 0; i < 2; i++) {
        sample_add(&stream, SPAN("\x50\x2a\x4d\x18\4\0\0\0skip"));
        sample_add_file(&stream, "host/small.o.zst");
    }
    struct node *root = sample_open(stream);
    assert_int_equal(node_child(root, 0)->branch.decoded_size,
                     2 * sample_file("amd/small.o").count);
    assert_int_equal(sample_count(root, KIND_KERNEL), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(every_container_leads_to_the_kernel),
        SAMPLE_TEST(hosts_say_what_they_are),
        SAMPLE_TEST(elf_tables_show_in_the_hex_pane),
        SAMPLE_TEST(a_code_object_lists_its_sections_and_symbols),
        SAMPLE_TEST(a_damaged_elf_header_leaves_the_scan),
        SAMPLE_TEST(foreign_bytes_in_a_gpu_section_are_damage),
        SAMPLE_TEST(a_big_coff_object_is_read),
        SAMPLE_TEST(archives_resolve_long_names),
        SAMPLE_TEST(a_damaged_member_header_leaves_the_next),
        SAMPLE_TEST(a_zip_without_its_directory_keeps_its_members),
        SAMPLE_TEST(a_zip_member_has_its_own_faults),
        SAMPLE_TEST(a_damaged_directory_entry_leaves_the_others),
        SAMPLE_TEST(frames_in_a_row_are_one_stream),
        SAMPLE_TEST(skippable_zstd_frames_are_part_of_the_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
