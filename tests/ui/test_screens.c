/* Whole screens, as text. After a change that is meant, UPDATE_SCREENS=1 writes them anew. */
#include <stdlib.h>

#include "tests/harness/screen.h"

struct scene {
    const char *name, *path;
    const char *keys[2]; /* the second are pressed once the work of the first is done */
};

static const struct scene scenes[] = {
    {"library", "nvidia/demo.so", {""}},
    {"kernel", "nvidia/demo.so", {"/gemm" ENTER}},
    {"amd-kernel", "amd/demo.o", {"/axpy" ENTER "\t"}},
    {"bytes", "nvidia/demo.so", {"/gemm" ENTER "xX"}},
    {"ptx", "nvidia/demo.so", {"/axpy" ENTER "t"}},
    {"listing", "nvidia/spill-after.cubin", {"/mix" ENTER "d*"}},
    {"code", "code/blur.cubin", {":blur+0x9d0" ENTER}},
    {"lines", "code/blur.cubin", {":blur+0x9d0" ENTER "Sbb"}},
    {"counts", "code/blur.cubin", {"/blur" ENTER "\tzG"}},
    {"comparison", "code/blur-fixed.cubin", {"Otests/fixtures/code/blur.cubin" ENTER, "d"}},
    {"kernels", "nvidia/demo.so", {"2s-registers" ENTER "fspills == 0"}},
    {"size", "nvidia/demo.so", {"3j" ENTER}},
    {"gpus", "nvidia/demo.so", {"4usm_86" ENTER}},
    {"diff", "nvidia/spill-after.cubin", {"Otests/fixtures/nvidia/spill-before.cubin" ENTER}},
    {"help", "spirv/demo.spv", {"?"}},
};

static const char *play_scenes(int columns, int rows)
{
    struct text screens = {.arena = test_arena()};
    for (const struct scene *scene = scenes; scene < scenes + COUNT(scenes); scene++) {
        SCREEN_OPEN(columns, rows, FIXTURE(scene->path), "--disassembler", "tests/ui/stand-in",
                    "--source-map", "/build=tests/fixtures/code");
        for (size_t i = 0; i < COUNT(scene->keys) && scene->keys[i]; i++)
            press(scene->keys[i]);
        text_print(&screens, "==== %s\n%s", scene->name, screen_text());
    }
    return span_chars(text_span(&screens));
}

static void assert_screens(int columns, int rows)
{
    const char *path = print("tests/ui/screens/%dx%d.txt", columns, rows);
    const char *now = write_temporary("screens.txt", span_of(play_scenes(columns, rows)));
    if (getenv("UPDATE_SCREENS"))
        out_of(0, run_shell("cp '%s' %s", now, path));
    out_of(0, run_shell("diff -u %s '%s'", path, now));
}

TEST(at_80_by_24)
{
    assert_screens(80, 24);
}

TEST(at_160_by_50)
{
    assert_screens(160, 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCREEN_TEST(at_80_by_24),
        SCREEN_TEST(at_160_by_50),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
