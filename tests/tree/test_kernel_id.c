/* What makes two kernels the same, and that the tables and the explorer's searches agree on it. */
#include <elf.h>
#include <stdlib.h>

#include "src/support/gpu_code.h"
#include "src/tree/lookup.h"
#include "tests/harness/command.h"
#include "tests/harness/forge.h"

static size_t count_ids(struct node *root, enum id_part parts)
{
    struct task task = task_begin(NULL);
    const struct nodes kernels = nodes_of_kind(root, KIND_KERNEL);
    const struct groups groups = group_nodes(&task, test_arena(), &kernels, parts);
    task_end(&task);

    size_t members = 0;
    for (const struct group *group = groups.items; group < groups.items + groups.count; group++) {
        for (size_t i = 0; i < group->count; i++, members++)
            assert_true(have_same_id(group_first(&kernels, *group),
                                     kernels.items[group->members[i]],
                                     parts & ~(unsigned)ID_MODULE));
    }
    assert_int_equal(members, kernels.count);
    return groups.count;
}

TEST(only_the_parts_that_are_named_count)
{
    const struct span one = forge_ptx(".entry _Z1fIiEvv() { ret; }");
    const struct span two = forge_ptx(".entry _Z1fIiEvv() { ret; }\n.entry _Z1fIfEvv() { ret; }");
    const struct span cubin = fixture("nvidia/spill-before.cubin"); /* mix and clear */
    struct node *root = sample_open(sample_of(
        joined(FORGE_FATBIN({FORGED_PTX, 80, .payload = two}, {FORGED_CUBIN, 80, .payload = cubin}),
               FORGE_FATBIN({FORGED_PTX, 80, .payload = one}))));
    assert_int_equal(count_ids(root, ID_PROGRAM), 1);
    assert_int_equal(count_ids(root, ID_UNIT), 2);
    assert_int_equal(count_ids(root, ID_IMAGE), 2);
    assert_int_equal(count_ids(root, ID_FAMILY), 3);
    assert_int_equal(count_ids(root, SAME_KERNEL), 4);
    assert_int_equal(count_ids(root, SAME_KERNEL | ID_UNIT), 5);
}

TEST(a_shader_keeps_its_id_when_a_build_moves_it)
{
    struct document *old = explore_path("tests/fixtures/spirv/shaders.o", NULL);
    struct document *new = explore_path("tests/fixtures/spirv/shaders-new.o", NULL);
    assert_int_equal(count_ids(old->root, ID_NAME), 1);
    assert_int_equal(count_ids(old->root, SAME_KERNEL), 3);

    const enum id_part parts = SAME_KERNEL | ID_IMAGE;
    const struct kernel_id blur =
        kernel_id_across_builds(new->store, sample_node(old->root, KIND_KERNEL, 0), parts);
    for (size_t i = 0; i < 2; i++) {
        const struct kernel_id id =
            kernel_id_across_builds(new->store, sample_node(new->root, KIND_KERNEL, i), parts);
        assert_int_equal(compare_kernel_ids(&blur, &id) == 0, i == 1);
    }
    document_close(old);
    document_close(new);
}

TEST(a_kernel_leads_to_its_ptx_and_to_its_copies)
{
    struct task task = task_begin(NULL);
    struct node *root = sample_open_file("nvidia/demo.so");
    struct node *first = find_node(root, KIND_KERNEL, "axpy", "sm_80");
    struct node *ptx = find_node(root, KIND_KERNEL, "axpy", "sm_100");
    assert_ptr_equal(ptx_twin(&task, first), ptx);
    assert_null(ptx_twin(&task, ptx));
    const struct nodes copies = copies_of(&task, &task.scratch, first);
    assert_int_equal(copies.count, 4);
    assert_span_equal(node_target(copies.items[1]), "sm_90a");
    assert_ptr_equal(copies.items[3], ptx);

    struct node *alone = sample_node(sample_open_file("nvidia/family.cubin"), KIND_KERNEL, 0);
    assert_null(ptx_twin(&task, alone));
    assert_int_equal(copies_of(&task, &task.scratch, alone).count, 1);
    task_end(&task);
}

/* ---- The copy that a GPU loads ---- */

static struct span cubin_for(uint32_t sm, const char *first_kernel)
{
    enum { SM_IN_ELF_FLAGS = 49 };
    const struct sample cubin = sample_file("nvidia/spill-before.cubin");
    sample_put(cubin, SM_IN_ELF_FLAGS, sm, 1);
    while (strcmp(first_kernel, "mix") != 0 &&
           span_find(sample_bytes(cubin), SPAN("mix")) != NOT_FOUND)
        sample_patch(cubin, SPAN("mix"), span_of(first_kernel));
    return sample_bytes(cubin);
}

TEST(the_code_view_goes_to_the_copy_that_the_tables_name)
{
    /* An sm_86 takes the first fatbin's sm_86 image, which lacks mix, so it gets the second's. */
    struct node *root = sample_open(
        sample_of(joined(FORGE_FATBIN({FORGED_CUBIN, 80, .payload = cubin_for(80, "mix")},
                                      {FORGED_CUBIN, 86, .payload = cubin_for(86, "max")}),
                         FORGE_FATBIN({FORGED_CUBIN, 80, .payload = cubin_for(80, "mix")}))));
    struct task task = task_begin(NULL);
    struct node *first = find_node(root, KIND_KERNEL, "mix", NULL);
    struct arena arena = {0};
    const struct gpu gpu = gpu_from_target(SPAN("sm_86"));
    const struct nodes loaded =
        code_for_gpu(&task, &(struct selection){.root = root, .name_filter.text = "mix"}, &gpu);
    assert_int_equal(loaded.count, 1);
    assert_ptr_not_equal(loaded.items[0], first);
    assert_ptr_equal(copy_for_gpu(&task, &arena, first, &gpu, FORM_INSTRUCTIONS).copy,
                     loaded.items[0]);
    assert_ptr_equal(copy_for_gpu(&task, &arena, first, &(struct gpu){0}, FORM_INSTRUCTIONS).copy,
                     first);
    arena_free(&arena);
    free(loaded.items);
    task_end(&task);
}

/* ---- Modules ---- */

static void add_struct(struct sample *file, const void *data, size_t size)
{
    sample_add(file, (struct span){data, size});
}

/* A host object with the arrays a, b, c ... in its data, as bin2c makes them. */
static const char *write_arrays(const struct span *arrays, size_t count)
{
    static const char names[] = "\0a\0b\0c\0.rodata";
    struct sample file = {0}, symbols = {0};
    sample_add_zeros(&file, sizeof(Elf64_Ehdr));
    sample_add_zeros(&symbols, sizeof(Elf64_Sym));
    for (uint32_t i = 0; i < count; i++) {
        const Elf64_Sym symbol = {.st_name = 1 + 2 * i,
                                  .st_info = STT_OBJECT,
                                  .st_shndx = 1,
                                  .st_value = file.count - sizeof(Elf64_Ehdr),
                                  .st_size = arrays[i].size};
        add_struct(&symbols, &symbol, sizeof symbol);
        sample_add(&file, arrays[i]);
        sample_add_zeros(&file, 16 - file.count % 8);
    }
    const Elf64_Shdr sections[] = {
        {0},
        {7, SHT_PROGBITS, SHF_ALLOC, 0, sizeof(Elf64_Ehdr),
         .sh_size = file.count - sizeof(Elf64_Ehdr)},
        {0, SHT_SYMTAB, 0, 0, file.count, symbols.count, 3, .sh_entsize = sizeof(Elf64_Sym)},
        {0, SHT_STRTAB, 0, 0, file.count + symbols.count, .sh_size = sizeof names},
    };
    sample_add(&file, sample_bytes(symbols));
    add_struct(&file, names, sizeof names);
    const Elf64_Ehdr header = {.e_ident = ELFMAG "\2\1\1",
                               .e_type = ET_REL,
                               .e_machine = EM_X86_64,
                               .e_version = EV_CURRENT,
                               .e_shoff = file.count,
                               .e_ehsize = sizeof header,
                               .e_shentsize = sizeof(Elf64_Shdr),
                               .e_shnum = COUNT(sections),
                               .e_shstrndx = 3};
    add_struct(&file, sections, sizeof sections);
    memcpy(file.items, &header, sizeof header);
    return write_temporary("arrays.o", sample_bytes(file));
}

TEST(a_stub_is_judged_by_its_own_copies_and_not_by_namesakes)
{
    /* `newer` only prints on sm_80. */
    struct node *root = sample_open_file("code/kinds.fatbin");
    struct node *stub = find_node(root, KIND_KERNEL, "newer", "sm_80")->parent;
    struct node *real = find_node(root, KIND_KERNEL, "newer", "sm_90a")->parent;
    const struct span arrays[] = {bytes_at(node_contents(stub)), bytes_at(node_contents(real)),
                                  bytes_at(node_contents(real))};
    const char *const kernels = "size --by kernel --kernel newer --columns copies";
    const char *const stubs = "kernels --kernel newer --columns module,stub";

    const char *path = write_arrays(arrays, 2);
    assert_string_equal(rows_of(0, "%s '%s'", kernels, path), "2\n");
    assert_string_equal(rows_of(0, "%s '%s'", stubs, path), "a,true\nb,false\n");

    path = write_arrays(arrays, 3);
    assert_string_equal(rows_of(0, "%s '%s'", kernels, path), "1\n1\n1\n");
    assert_string_equal(rows_of(0, "%s '%s'", stubs, path), "a,false\nb,false\nc,false\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(only_the_parts_that_are_named_count),
        SAMPLE_TEST(a_shader_keeps_its_id_when_a_build_moves_it),
        SAMPLE_TEST(a_kernel_leads_to_its_ptx_and_to_its_copies),
        SAMPLE_TEST(the_code_view_goes_to_the_copy_that_the_tables_name),
        SAMPLE_TEST(a_stub_is_judged_by_its_own_copies_and_not_by_namesakes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
