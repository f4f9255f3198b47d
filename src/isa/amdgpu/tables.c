#include "src/isa/amdgpu/tables.h"

#include <pthread.h>
#include <stdatomic.h>

#include "src/gpus/gpus.h"

/* ---- opcodes.def ---- */

enum { TOP_BITS = 9, MAX_OPCODE_BITS = 10 };

#define ENCODING(...)
#define OP(...)

static const struct amd_generation generations[] = {
#define GENERATION(...) {__VA_ARGS__},
#include "src/isa/amdgpu/opcodes.def"
#undef GENERATION
#define GENERATION(...)
};

enum {
#undef ENCODING
#define ENCODING(name, ...) name,
#include "src/isa/amdgpu/opcodes.def"
    ENCODINGS
};

static const struct encoding {
    uint64_t mask, match;
    uint32_t generations;
    uint8_t format, shift, bits, size;
} encodings[] = {
#undef ENCODING
#define ENCODING(name, generations, format, mask, match, shift, bits, size)                        \
    {mask, match, generations, format, shift, bits, size},
#include "src/isa/amdgpu/opcodes.def"
#undef ENCODING
#define ENCODING(...)
};

static const struct entry {
    const char *name;
    uint32_t generations;
    uint16_t number;
    uint8_t encoding;
} entries[] = {
    {"unknown", 0, 0, 0},
#undef OP
#define OP(generations, encoding, number, name) {name, generations, number, encoding},
#include "src/isa/amdgpu/opcodes.def"
};
_Static_assert(COUNT(entries) <= MAX_OPCODES, "there is a number for each opcode");

static struct amd_opcode opcodes[COUNT(entries)];

/* One for each generation. */
static struct index {
    atomic_bool is_made;
    uint8_t first_encoding[1 << TOP_BITS]; /* that the top bits of a word allow */
    uint16_t entry_of[ENCODINGS][1 << MAX_OPCODE_BITS];
    uint32_t last_link[ENCODINGS][1 << MAX_OPCODE_BITS]; /* to an opcode's forms */
} indices[COUNT(generations)];

/* The bytes that a load or store moves, which the end of its name says. */
static uint8_t width_in(const char *name)
{
    static const struct {
        const char *patterns;
        uint8_t width;
    } widths[] = {
        {"*byte* *_[biu]8 *_[biu]8_*", 1},
        {"*short* *_[biu]16 *_[biu]16_*", 2},
        {"*dword *_b32", 4},
        {"*dwordx2 *_b64", 8},
        {"*dwordx3 *_b96", 12},
        {"*dwordx4 *_b128", 16},
        {"*d16*_x", 2},
        {"*_x *d16*_xy", 4},
        {"*d16*_xyz", 6},
        {"*_xy *d16*_xyzw", 8},
        {"*_xyz", 12},
        {"*_xyzw", 16},
        {NULL, 0},
    };
    if (!fits_any("*_load* *_store* ds_read* ds_write*", name) || fits_any("s_*", name))
        return 0;
    if (fits_any("ds_read_b64_tr* ds_read_b96_tr*", name)) /* they end in the size of an element */
        return fits_any("*_b64_*", name) ? 8 : 12;
    const uint8_t addresses = fits_any("ds_read2* ds_write2* ds_*_2addr_*", name) ? 2 : 1;
    return (uint8_t)(addresses * FIRST_FITTING(widths, name)->width);
}

static const struct {
    const char *patterns;
    enum amd_quirk quirk;
} quirks[] = {
    {"v_fma[am]k_f64", QUIRK_LONG_LITERAL},
    {"*ma[am]k_* v_mad[am]k_* s_setreg_imm32_b32", QUIRK_LITERAL},
    {"s_getpc_b64 s_get_pc_i64", QUIRK_GET_PC},
    {"s_add_u32 s_add_co_u32 s_add_nc_u64", QUIRK_ADD_LOW},
    {"s_add_pc_i64", QUIRK_ADD_TO_PC},
    {"s_add*", QUIRK_ADD},
    {"s_sub_u32 s_sub_co_u32", QUIRK_SUBTRACT_LOW},
    {"s_abs_i32", QUIRK_ABSOLUTE},
    {"s_setpc_b64 s_swappc_b64 s_set_pc_i64 s_swap_pc_i64", QUIRK_GO_TO_REGISTER},
    {"s_mov_b32 s_mov_b64", QUIRK_COPY_SCALARS},
    {"v_writelane_b32", QUIRK_WRITE_LANE},
    {"v_readlane_b32", QUIRK_READ_LANE},
    {"v_accvgpr_*", QUIRK_MOVE_AGPR},
    {"buffer_load* global_load*", QUIRK_MAY_LOAD_TO_LDS},
    {NULL, QUIRK_NONE},
};

static bool has_encoding(size_t generation, size_t encoding)
{
    return encodings[encoding].generations >> generation & 1;
}

/* VOP3 repeats the opcodes of the short encodings, each from some number on. */
static void index_long_form(size_t generation, uint16_t index)
{
    const bool is_old = generations[generation].level < 10;
    size_t number = entries[index].number;
    if (entries[index].encoding == VOP1)
        number += is_old ? 0x140 : 0x180;
    else if (entries[index].encoding == VOP2)
        number += 0x100;
    else if (entries[index].encoding != VOPC)
        return;
    uint16_t *entry = &indices[generation].entry_of[is_old ? VOP3_8 : VOP3_10][number];
    if (!*entry && opcodes[index].quirk != QUIRK_LITERAL &&
        opcodes[index].quirk != QUIRK_LONG_LITERAL)
        *entry = index;
}

static void describe_opcode(uint16_t index)
{
    const char *name = entries[index].name;
    struct instruction prototype = instruction_named(&amdgpu_isa, span_of(name), index);
    if (class_group(prototype.class) == GROUP_MEMORY)
        prototype.width = width_in(name);
    opcodes[index] = (struct amd_opcode){prototype, FIRST_FITTING(quirks, name)->quirk};
}

static void index_generation(size_t generation)
{
    struct index *index = &indices[generation];
    if (!opcodes[0].prototype.guard)
        opcodes[0].prototype.guard = GUARD_NONE;
    for (uint64_t top = 0; top < COUNT(index->first_encoding); top++) {
        const uint64_t bits = top << (32 - TOP_BITS), known = UINT32_MAX << (32 - TOP_BITS);
        uint8_t first = 0;
        while (first < ENCODINGS &&
               (!has_encoding(generation, first) ||
                ((bits ^ encodings[first].match) & encodings[first].mask & known)))
            first++;
        index->first_encoding[top] = first;
    }
    for (size_t i = 0; i < COUNT(entries); i++) {
        if (!(entries[i].generations >> generation & 1))
            continue;
        if (!opcodes[i].prototype.opcode) /* else another generation may be reading it */
            describe_opcode((uint16_t)i);
        index->entry_of[entries[i].encoding][entries[i].number] = (uint16_t)i;
        index_long_form(generation, (uint16_t)i);
    }
}

/* Matching the names takes milliseconds, so it is done only for the generations that are met. */
static const struct amd_generation *indexed(const struct amd_generation *generation)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    const size_t number = (size_t)(generation - generations);
    if (!atomic_load(&indices[number].is_made)) {
        pthread_mutex_lock(&mutex);
        if (!atomic_load(&indices[number].is_made))
            index_generation(number);
        atomic_store(&indices[number].is_made, true);
        pthread_mutex_unlock(&mutex);
    }
    return generation;
}

const void *amdgpu_generation(struct span target)
{
    const struct gpu gpu = gpu_from_target(target);
    for (size_t i = 0; i < COUNT(generations); i++)
        if (fits_any(generations[i].processors, gpu.processor))
            return indexed(&generations[i]);
    return NULL;
}

/* The tables for waves of 64 follow those for 32. */
const void *amdgpu_for_wave(const void *tables, uint64_t wave_size)
{
    const struct amd_generation *generation = tables, *next = generation + 1;
    const bool is_next = next < generations + COUNT(generations) && next->wave_size == wave_size &&
                         strcmp(next->processors, generation->processors) == 0;
    return is_next ? indexed(next) : generation;
}

static inline struct amd_match match_in(size_t generation, size_t encoding, uint64_t bits)
{
    const struct encoding *at = &encodings[encoding];
    const uint16_t number = (uint16_t)bit_field(bits, at->shift % 64, at->bits);
    return (struct amd_match){&opcodes[indices[generation].entry_of[encoding][number]], number,
                              (uint8_t)encoding, at->format, at->size};
}

struct amd_match amd_match(const struct amd_generation *generation, struct span bytes,
                           uint32_t offset, uint64_t bits)
{
    const size_t number = (size_t)(generation - generations);
    for (size_t i = indices[number].first_encoding[(uint32_t)bits >> (32 - TOP_BITS)];
         i < ENCODINGS; i++) {
        if (!has_encoding(number, i) || (bits & encodings[i].mask) != encodings[i].match)
            continue;
        if (encodings[i].shift < 64)
            return match_in(number, i, bits);
        /* The scales of a matrix instruction come first. Without one, they stand alone. */
        const uint64_t later = bits_at(bytes, offset + 2 * DWORD);
        const struct amd_match scaled = match_in(number, i, later);
        if (bit_field(later, 24, 8) == bit_field(bits, 24, 8) && scaled.opcode != opcodes)
            return scaled;
    }
    return (struct amd_match){.opcode = opcodes};
}

struct amd_match amd_second_half(const struct amd_generation *generation, struct amd_match first,
                                 uint64_t bits)
{
    return match_in((size_t)(generation - generations), first.encoding + 1U, bits);
}

const char *amdgpu_opcode_name(uint16_t opcode)
{
    return entries[opcode].name;
}

size_t amdgpu_opcode_count(void)
{
    return COUNT(entries);
}

/* ---- forms.def, which counting does not need ---- */

enum {
    ADDS_LOAD = 1 << COUNTER_LOAD,
    ADDS_STORE = 1 << COUNTER_STORE,
    ADDS_LDS = 1 << COUNTER_LDS,
    ADDS_SCALAR = 1 << COUNTER_SCALAR,
    ADDS_EXPORT = 1 << COUNTER_EXPORT,
    ADDS_SAMPLE = 1 << COUNTER_SAMPLE,
    ADDS_RAYS = 1 << COUNTER_RAYS,
    ADDS_ASYNC = 1 << COUNTER_ASYNC,
    ADDS_TENSOR = 1 << COUNTER_TENSOR,
};

#define COUNTS(...)
#define PIECE(...)
#define FORM(...)
#define FOR(...)

enum {
#define WORDS(name, ...) WORDS_##name,
#include "src/isa/amdgpu/forms.def"
    WORD_LISTS
};

/* A list ends with NULL, and a word with ';'. It is "?" for a value that has no meaning. */
static const char *const word_lines[] = {
#undef WORDS
#define WORDS(name, ...) __VA_ARGS__, NULL,
#include "src/isa/amdgpu/forms.def"
#undef WORDS
#define WORDS(...)
};

enum {
#undef COUNTS
#define COUNTS(name, ...) COUNTS_##name,
#include "src/isa/amdgpu/forms.def"
};

static const uint8_t count_lists[][64] = {
#undef COUNTS
#define COUNTS(name, ...) {__VA_ARGS__},
#include "src/isa/amdgpu/forms.def"
#undef COUNTS
#define COUNTS(...)
};

enum {
    NO_PIECE = 0,
#undef PIECE
#define PIECE(name, ...) name,
#include "src/isa/amdgpu/forms.def"
};

const struct amd_piece amd_pieces[] = {
    {0},
#undef PIECE
#define PIECE(name, ...) {__VA_ARGS__},
#include "src/isa/amdgpu/forms.def"
#undef PIECE
#define PIECE(...)
};

static const struct amd_form forms[] = {
#undef FORM
#define FORM(encoding, suffix, size, mask0, mask1, match0, match1, reads, writes, signals, ...)    \
    {{mask0, mask1}, {match0, match1}, suffix,  encoding,     size,                                \
     reads,          writes,           signals, {__VA_ARGS__}},
#include "src/isa/amdgpu/forms.def"
};

enum { NEXT_FORM = 1 << 29, GENERATION_SET = 1 << 30 };

/* For each form, sets of generations, each followed by the opcodes that have the form in them. */
static const uint32_t users[] = {
#undef FORM
#undef FOR
#define FORM(...) NEXT_FORM,
#define FOR(generations, ...) GENERATION_SET | (generations), __VA_ARGS__,
#include "src/isa/amdgpu/forms.def"
};

struct link {
    uint32_t form, previous;
};

static VECTOR(struct link) links;
static VECTOR(struct span) words[WORD_LISTS];

static void link_form(uint32_t form, uint32_t generation_set, uint32_t number)
{
    for (size_t i = 0; i < COUNT(generations); i++) {
        if (generation_set >> i & 1) {
            uint32_t *last = &indices[i].last_link[forms[form].encoding][number];
            PUSH(&links, ((struct link){form, *last}));
            *last = (uint32_t)links.count - 1;
        }
    }
}

static void index_forms(void)
{
    PUSH(&links, (struct link){0}); /* where every chain ends */
    uint32_t form_count = 0, generation_set = 0;
    for (size_t i = 0; i < COUNT(users); i++) {
        if (users[i] & GENERATION_SET)
            generation_set = users[i];
        else if (users[i] == NEXT_FORM)
            form_count++;
        else
            link_form(form_count - 1, generation_set, users[i]);
    }
    for (size_t i = 0, list = 0; i < COUNT(word_lines); i++) {
        if (!word_lines[i]) {
            list++;
            continue;
        }
        for (struct span rest = span_of(word_lines[i]); rest.size;)
            PUSH(&words[list], span_split(&rest, ';'));
    }
}

const struct amd_form *amd_form(const struct amd_generation *generation, struct amd_match match,
                                const uint64_t bits[2])
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_forms);
    const struct index *index = &indices[generation - generations];
    for (uint32_t i = index->last_link[match.encoding][match.number]; i;
         i = links.items[i].previous) {
        const struct amd_form *form = &forms[links.items[i].form];
        if ((bits[0] & form->mask[0]) == form->match[0] &&
            (bits[1] & form->mask[1]) == form->match[1])
            return form;
    }
    return NULL;
}

const struct span *amd_word(const struct amd_piece *piece, uint64_t value)
{
    if (value >= words[piece->words].count)
        return NULL;
    const struct span *word = &words[piece->words].items[value];
    return span_byte(*word, 0) == '?' ? NULL : word;
}

uint8_t amd_count(const struct amd_piece *piece, uint64_t value)
{
    return count_lists[piece->counts][value];
}
