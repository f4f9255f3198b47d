#include "parsers/host/run_time.h"

#include "parsers/registry.h"

/* A larger section would hold up a program's fatbins, and mostly consists of more of them. */
#define MAX_CONSTANTS_BESIDE_FATBINS (16 * MIB)

/* A file that defines a compiler's function is a shim, unless it is so large that it holds one. */
#define LEAST_COMPILER_SIZE (16 * MIB)

enum { MAX_FILE_NAME = 64, MAX_FUNCTIONS = 3, MAX_LIBRARIES = 4, BLOCK = 1 << 18 };

static const struct run_time_compiler {
    const char *name;
    /* With their NULs. Some programs add the prefix to `CreateProgram` as they run. */
    struct span functions[MAX_FUNCTIONS];
    const char *libraries[MAX_LIBRARIES]; /* how their file names start */
    bool has_release;                     /* in those names */
    struct span binding; /* a Python module's entry point. CuPy's leaves the loading to a script */
} compilers[] = {
    {"NVRTC",
     {SPAN_INIT("nvrtcCreateProgram\0"), SPAN_INIT("\0CreateProgram\0")},
     {"libnvrtc", "nvrtc64_"},
     true,
     SPAN_INIT("PyInit_nvrtc\0")},
    {"hipRTC",
     {SPAN_INIT("hiprtcCreateProgram\0")},
     {"libhiprtc", "hiprtc0", "libamdhip64", "amdhip64"},
     true,
     SPAN_INIT("PyInit_hiprtc\0")},
    {"OpenCL",
     {SPAN_INIT("clCreateProgramWithSource\0"), SPAN_INIT("clCreateProgramWithIL\0"),
      SPAN_INIT("clBuildProgram\0")},
     {"libOpenCL", "OpenCL.dll", "OpenCL.framework"},
     .has_release = false},
};

/* Every name that is sought has one of these in it. */
static const char *const name_parts[] = {"Program", "rtc", "OpenCL", "amdhip64", "clIcd"};

/* Returns an offset in the program, or NOT_FOUND. */
static size_t find_in(struct span program, const struct extents *places, struct span text)
{
    for (size_t i = 0; text.size && i < places->count; i++) {
        const size_t at = span_find(span_at(program, places->items[i]), text);
        if (at != NOT_FOUND)
            return places->items[i].offset + at;
    }
    return NOT_FOUND;
}

static struct extent section_named(const struct claims *claims, const char *name)
{
    for (size_t i = 0; i < claims->sections.count; i++)
        if (span_is(claims->sections.items[i].name, name))
            return claims->sections.items[i].at;
    return (struct extent){0};
}

/* "libnvrtc.so.12", or empty if the program names no such file. */
static struct span library_of(struct span program, const struct extents *places,
                              const struct run_time_compiler *compiler)
{
    for (size_t i = 0; i < MAX_LIBRARIES && compiler->libraries[i]; i++) {
        const size_t at = find_in(program, places, span_of(compiler->libraries[i]));
        if (at == NOT_FOUND)
            continue;
        struct span name = span_slice(program, at, MAX_FILE_NAME);
        size_t size = 0;
        while (size < name.size && (is_alphanumeric(name.data[size]) ||
                                    (name.data[size] && strchr("._-", name.data[size]))))
            size++;
        name.size = size - (span_byte(name, size - 1) == '.');
        return name;
    }
    return (struct span){0};
}

/* 12 for libnvrtc.so.12 and nvrtc64_120_0.dll, and 6 for hiprtc0602.dll. Else 0. */
static uint64_t major_release(struct span library)
{
    const size_t suffix = span_find(library, SPAN(".so."));
    struct span digits = {0};
    if (suffix != NOT_FOUND)
        digits = span_until(span_from(library, suffix + strlen(".so.")), '.');
    else if (span_starts(library, SPAN("nvrtc64_")))
        digits = span_slice(library, strlen("nvrtc64_"), 2);
    else if (span_starts(library, SPAN("hiprtc0")))
        digits = span_slice(library, strlen("hiprtc"), 2);
    uint64_t release;
    return span_number(digits, 10, &release) ? release : 0;
}

/* The library itself has the function's name too, as have OpenCL's drivers. */
static bool provides(struct parse *parse, const struct extents *places,
                     const struct run_time_compiler *compiler)
{
    const struct span path = parse->identity.name;
    const struct span file = span_from(path, span_find_last(path, '/') + 1);
    for (size_t i = 0; i < MAX_LIBRARIES && compiler->libraries[i]; i++)
        if (span_starts(file, span_of(compiler->libraries[i])))
            return true;
    return !compiler->has_release &&
           find_in(parse->bytes, places, SPAN("clIcdGetPlatformIDsKHR")) != NOT_FOUND;
}

static void emit_compiler(struct parse *parse, const struct run_time_compiler *compiler,
                          uint64_t offset, struct span library)
{
    struct arena *arena = parse->scratch;
    const char *name = compiler->name;
    if (compiler->has_release && major_release(library))
        name = arena_print(arena, "%s %" PRIu64, name, major_release(library));
    if (library.size)
        name = arena_print(arena, "%s (%.*s)", name, SPAN_PRINT(library));
    emit_child(parse, &(struct child){.kind = KIND_RUN_TIME_COMPILER,
                                      .header = {offset, 0},
                                      .at = {offset, 0},
                                      .name = span_of(name),
                                      .flags = CHILD_LEAF});
}

static bool is_shim_of(struct parse *parse, const struct linkage *linkage, struct span function)
{
    struct host_symbols defined = {0};
    if (parse->bytes.size < LEAST_COMPILER_SIZE)
        linkage->list_defined(parse, &defined);
    for (size_t i = 0; i < defined.count; i++)
        if (span_equal(defined.items[i].name, span_until(function, '\0')))
            return true;
    return false;
}

/* Where the program names a function of the compiler that it calls; or NOT_FOUND. */
static size_t find_call(struct parse *parse, struct linkage *linkage, const struct extents *all,
                        const struct run_time_compiler *compiler)
{
    const struct extents symbols = {&linkage->symbol_names, 1, 1};
    for (size_t i = 0; i < MAX_FUNCTIONS; i++) {
        const struct span function = compiler->functions[i];
        size_t at = span_byte(function, 0) ? find_in(parse->bytes, &symbols, function) : NOT_FOUND;
        if (at != NOT_FOUND && !is_shim_of(parse, linkage, function))
            return at;
        /* With no library, a name among the constants is only that of a message. */
        at = find_in(parse->bytes, &linkage->constants, function);
        if (at != NOT_FOUND && library_of(parse->bytes, all, compiler).size)
            return at;
    }
    return find_in(parse->bytes, all, compiler->binding);
}

/* An object file has several, such as `.rodata.str1.1`. */
static bool holds_constants(struct span section)
{
    return span_starts(section, SPAN(".rodata")) || span_starts(section, SPAN(".rdata")) ||
           span_starts(section, SPAN(".idata")) || span_is(section, "__cstring");
}

/* The blocks overlap, so that each name is whole in one of them. */
static void add_blocks_with_names(struct parse *parse, struct extent section, struct extents *kept)
{
    section.size = span_slice(parse->bytes, section.offset, section.size).size; /* it may be cut */
    for (uint64_t done = 0; done < section.size && parse_spend(parse, 0); done += BLOCK) {
        const struct extent block = {section.offset + done,
                                     min_u64(section.size - done, BLOCK + MAX_FILE_NAME)};
        parse->services->passed(parse, block.offset);
        bool has_name = false;
        for (size_t i = 0; i < COUNT(name_parts) && !has_name; i++)
            has_name = span_find(span_at(parse->bytes, block), span_of(name_parts[i])) != NOT_FOUND;
        if (has_name)
            PUSH_IN(parse->scratch, kept, block);
    }
}

static struct extents constants_to_search(struct parse *parse, const struct claims *claims,
                                          struct extents all)
{
    uint64_t largest = UINT64_MAX;
    for (size_t i = 0; i < claims->sections.count; i++) {
        if (claims->sections.items[i].format == &sequence_format)
            largest = MAX_CONSTANTS_BESIDE_FATBINS;
        if (holds_constants(claims->sections.items[i].name))
            PUSH_IN(parse->scratch, &all, claims->sections.items[i].at);
    }
    struct extents kept = {0};
    uint64_t allowance = parse->bytes.size; /* only sections that overlap can have more */
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i].size > min_u64(allowance, largest))
            continue;
        allowance -= all.items[i].size;
        add_blocks_with_names(parse, all.items[i], &kept);
    }
    return kept;
}

void emit_run_time_compilers(struct parse *parse, const struct claims *claims,
                             struct linkage linkage)
{
    if (!linkage.symbol_names.size)
        linkage.symbol_names = section_named(claims, ".dynstr");
    if (!linkage.symbol_names.size)
        linkage.symbol_names = section_named(claims, ".strtab");

    /* Windows keeps the imports among the constants, where any program has what it gives dlsym. */
    struct extents all = {0};
    PUSH_IN(parse->scratch, &all, linkage.symbol_names);
    if (parse->identity.kind == KIND_PE ||
        find_in(parse->bytes, &all, SPAN("dlsym\0")) != NOT_FOUND)
        linkage.constants = constants_to_search(parse, claims, linkage.constants);
    else
        linkage.constants.count = 0;
    for (size_t i = 0; i < linkage.constants.count; i++)
        PUSH_IN(parse->scratch, &all, linkage.constants.items[i]);

    for (const struct run_time_compiler *each = compilers; each < compilers + COUNT(compilers);
         each++) {
        const size_t at = find_call(parse, &linkage, &all, each);
        if (at != NOT_FOUND && !provides(parse, &all, each))
            emit_compiler(parse, each, at, library_of(parse->bytes, &all, each));
    }
}
