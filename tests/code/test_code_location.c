/* Reading the places that sanitizers and debuggers print. */
#include "src/code/code_location.h"
#include "tests/harness/test.h"

/* "name|offset|file|line", with a ! before it if a tool has printed it. */
static const char *read_line(const char *line)
{
    struct code_location read;
    if (!code_location_from_text(span_of(line), &read))
        return "none";
    return print("%s%.*s|%s|%.*s|%" PRIu32, read.is_printed ? "!" : "", SPAN_PRINT(read.name),
                 read.has_offset ? print("%" PRIx64, read.offset) : "", SPAN_PRINT(read.file),
                 read.line);
}

static const char *const lines[][2] = {
    {"k+0xc0", "k|c0||0"},
    {" attn<64> + 1a30 ", "attn<64>|1a30||0"},
    {"k+0xc0 in f.cu:20", "k|c0|f.cu|20"},
    {"at::native::k+0x10", "at::native::k|10||0"},
    {"f.cu:20", "||f.cu|20"},
    {"/src/c++/f.cu:20", "||f.cu|20"},

    /* compute-sanitizer */
    {"=========     at k(float *, int)+0xc0 in /my src/f.cu:20", "!k(float *, int)|c0|f.cu|20"},
    {"========= at k()+0xc0 in /src/c++/x+1/f.cu:20", "!k()|c0|f.cu|20"},
    {"=========     at void at::k<(int)64>(T1 *)+0x1a0", "!void at::k<(int)64>(T1 *)|1a0||0"},
    {"========= at operator +(v, v)+0x30 in C:\\src\\v.h:3", "!operator +(v, v)|30|v.h|3"},
    {"=========     Device Frame:k(int)+0xd0 in f.cu:62", "!k(int)|d0|f.cu|62"},
    {"=========         Device Frame: k+0x12c0 in k.py:122", "!k|12c0|k.py|122"},
    {"========= Error: Race reported between Read access at k(int)+0x9d0", "!k(int)|9d0||0"},
    {"=========     and Write access at k()+0x270 in f.cu:7 [288 hazards]", "!k()|270|f.cu|7"},
    {"=========     Write Thread (0,0,0) at k()+0x70 in f.cu:9", "!k()|70|f.cu|9"},

    /* Its older releases, and cuda-memcheck */
    {"at 0xc0 in k", "!k|c0||0"},
    {"0xc0 in k", "k|c0||0"},
    {"=========     at 0x000000c0 in ns::k(int*)", "!ns::k(int*)|c0||0"},
    {"=========     at 0x70 in /src/f.cu:20:ns::k(int *)", "!ns::k(int *)|70|f.cu|20"},
    {"=========     and Read access at 0x90 in f.cu:8:k() [4 hazards]", "!k()|90|f.cu|8"},
    {"=========     Device Frame:/src/f.cu:20:k(int) [0x1a0]", "!k(int)|1a0|f.cu|20"},
    {"=========     Device Frame:k(int) (k(int) : 0x1a0)", "!k(int)|1a0||0"},

    /* cuda-gdb */
    {"*> 0x7f31abb9f6c0 <_Z1kPfi+192>:  STG.E [R2+0x10], R5", "!_Z1kPfi|c0||0"},
    {"$1 = (void (*)()) 0x7f31abb9f6c0 <k<4>(int*)+192>", "!k<4>(int*)|c0||0"},
    {"=> 0x00007f31abb9f6c0 <+192>:  EXIT", "!|c0||0"},
    {"   0x7f31abb9f6c0 <...+192>: EXIT", "!|c0||0"},
    {"k(int*) + 192 in section .text._Z1kPi", "k(int*)|c0||0"},
    {"#0  0x00007f31abb9f6d0 in k<<<(1,1,1),(32,1,1)>>> (n=3) at /src/f.cu:20", "!k||f.cu|20"},
    {"#1  k<float> (p=0x0, n=3) at f.cu:20", "!k<float>||f.cu|20"},
    {"0x0000000000c8c6a0 in void k<float>(S&)<<<(80,64,1),(16,16,1)>>> ()",
     "!void k<float>(S&)|||0"},
    {"The exception was triggered at PC 0x7f31abb9f6d0  k(int*, int)", "!k(int*, int)|||0"},
    {"The exception was triggered at PC 0x7f31abb9f6d0  k(int*)  (f.cu:9)", "!k(int*)||f.cu|9"},
    {"The exception was triggered at PC 0x7ff4dc82f930 (f.h:1159)", "!||f.h|1159"},
    {"Thread 1 \"a\" hit Breakpoint 1, k<<<(1,1,1),(32,1,1)>>> (n=3) at f.cu:9", "!k||f.cu|9"},
    {"Temporary breakpoint 2.1, 0x00007f31abb9f6d0 in k<<<(1,1,1),(32,1,1)>>> ()", "!k|||0"},

    /* A failed assert */
    {"../f.cu:92: operator(): block: [0,0,0], thread: [3,0,0] Assertion `i < n+1` failed.",
     "!operator()||f.cu|92"},
    {"f.cu:7: void k(int): block: [0,0,0], thread: [0,0,0] Assertion `x` failed.",
     "!void k(int)||f.cu|7"},
    {"f.cu:7: void k(T *) [with T = int]: block: [0,0,0], thread: [0,0,0]", "!void k||f.cu|7"},

    /* Other lines of a report, and what the prompt reads otherwise */
    {"========= Invalid __global__ write of size 4 bytes", "none"},
    {"=========     by thread (16,0,0) in block (0,0,0)", "none"},
    {"=========     Access at 0x7f71b9e01360 is out of bounds", "none"},
    {"=========     and is 1 bytes after the nearest allocation at 0x7f71b9e00a00 of size 24 bytes",
     "none"},
    {"=========         Host Frame: launch(int) [0x9544e] in a.so", "none"},
    {"=========     Host Frame:a.out (main + 0x7c) [0x3b21]", "none"},
    {"The exception was triggered at PC 0x7ff35529cff0", "none"},
    {"k+0x10000000000000000", "none"},
    {"", "none"},
    {"0x1000", "none"},
    {"+0x40", "none"},
    {"+ 40", "none"},
};

TEST(each_tool_has_its_forms)
{
    for (size_t i = 0; i < COUNT(lines); i++)
        assert_string_equal(print("%s -> %s", lines[i][0], read_line(lines[i][0])),
                            print("%s -> %s", lines[i][0], lines[i][1]));
}

static bool lies_in(struct span part, struct span whole)
{
    return !part.size || (part.data >= whole.data && part.size <= whole.size &&
                          (size_t)(part.data - whole.data) <= whole.size - part.size);
}

TEST(any_part_of_a_line_gives_texts_within_it)
{
    for (size_t i = 0; i < COUNT(lines); i++) {
        const struct span line = span_of(lines[i][0]);
        for (size_t start = 0; start < line.size; start++) {
            for (size_t size = 0; start + size <= line.size; size++) {
                const struct span part = span_slice(line, start, size);
                struct code_location read;
                code_location_from_text(part, &read);
                assert_true(lies_in(read.name, part) && lies_in(read.file, part));
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_tool_has_its_forms),
        cmocka_unit_test(any_part_of_a_line_gives_texts_within_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
