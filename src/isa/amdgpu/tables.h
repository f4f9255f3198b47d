/*
 * The tables of AMD's machine code, which contrib/instructions/make-amdgpu-table makes. The top
 * bits of an instruction name its encoding, and that says where its opcode is: opcodes.def. Each
 * opcode has some forms, such as plain and DPP, and a form lists the pieces of its text: forms.def.
 */
#ifndef SRC_ISA_AMDGPU_TABLES_H
#define SRC_ISA_AMDGPU_TABLES_H

#include "src/isa/amdgpu/amdgpu.h"

enum { GFX1250 = 13 };

struct amd_generation {
    const char *processors; /* patterns */
    uint8_t level;          /* its major version, or GFX1250 */
    uint8_t wave_size;
    uint8_t cdna; /* 3 for CDNA 3; 0 for GCN and RDNA */
};

/* What the field of a source holds. Below SOURCE_ZERO, so does that of a scalar result. */
enum amd_source {
    SOURCE_ZERO = 128, /* and 1 to 64 */
    SOURCE_MINUS_ONE = 193,
    SOURCE_MINUS_SIXTEEN = 208,
    SOURCE_FLAT_SCRATCH_LOW = 230,
    SOURCE_FLAT_SCRATCH_HIGH = 231,
    SOURCE_DPP8 = 233,
    SOURCE_DPP8_FETCHING = 234,
    SOURCE_PRIVATE_BASE = 237,
    SOURCE_FIRST_FLOAT = 240,
    SOURCE_SDWA = 249,
    SOURCE_DPP = 250,
    SOURCE_LONG_LITERAL = 254,
    SOURCE_LITERAL = 255,
    SOURCE_FIRST_VGPR = 256,
};

enum { VGPRS = 256, SGPRS = 128 };

/* The parts of a register that SDWA can choose, after the four bytes. */
enum { SDWA_WORD_0 = 4, SDWA_WORD_1, SDWA_DWORD };

static inline bool is_dpp(uint32_t level, uint32_t source)
{
    return source == SOURCE_DPP ||
           (level >= 10 && (source == SOURCE_DPP8 || source == SOURCE_DPP8_FETCHING));
}

static inline uint32_t bit_field(uint64_t bits, unsigned first, unsigned count)
{
    return (uint32_t)(bits >> first & ((UINT64_C(1) << count) - 1));
}

/* Eight bytes, or the last four and zeros. */
static inline uint64_t bits_at(struct span bytes, uint64_t offset)
{
    if (span_has(bytes, offset, 2 * DWORD))
        return span_uint(bytes, offset, 2 * DWORD);
    return span_uint(bytes, offset, DWORD);
}

/* ---- Opcodes ---- */

/* The kinds of encoding that the decoder treats apart. */
enum amd_format {
    FORMAT_PLAIN = 0,
    FORMAT_SOP1,
    FORMAT_SOPC,
    FORMAT_SOPP,
    FORMAT_SOPK,
    FORMAT_SOP2,
    FORMAT_SMEM,
    FORMAT_VOP1,
    FORMAT_VOPC,
    FORMAT_VOP2,
    FORMAT_VOP3,
    FORMAT_VOPD, /* a pair; the next encoding is that of its second half */
    FORMAT_VOPD3,
    FORMAT_FLAT,
    FORMAT_SCRATCH,
    FORMAT_BUFFER,
    FORMAT_IMAGE,
};

/* The opcodes that the decoder treats apart. */
enum amd_quirk {
    QUIRK_NONE = 0,
    QUIRK_LONG_LITERAL, /* one always follows */
    QUIRK_LITERAL,
    QUIRK_GET_PC,
    QUIRK_ADD_LOW, /* to an address, or to its low half */
    QUIRK_ADD_TO_PC,
    QUIRK_ADD, /* any other scalar addition */
    QUIRK_SUBTRACT_LOW,
    QUIRK_ABSOLUTE,
    QUIRK_GO_TO_REGISTER,
    QUIRK_COPY_SCALARS,
    QUIRK_WRITE_LANE,
    QUIRK_READ_LANE,
    QUIRK_MOVE_AGPR,
    QUIRK_MAY_LOAD_TO_LDS,
};

struct amd_opcode {
    struct instruction prototype;
    enum amd_quirk quirk;
};

struct amd_match {
    const struct amd_opcode *opcode; /* that of "unknown" if the tables lack it */
    uint16_t number;                 /* the opcode as the instruction has it */
    uint8_t encoding;
    uint8_t format; /* enum amd_format */
    uint8_t size;   /* without what may follow; 0 if no encoding fits */
};

/* For the instruction at `offset`, which starts with `bits`. */
struct amd_match amd_match(const struct amd_generation *generation, struct span bytes,
                           uint32_t offset, uint64_t bits);
struct amd_match amd_second_half(const struct amd_generation *generation, struct amd_match first,
                                 uint64_t bits);

/* ---- Forms ---- */

/* The bits of a value, its lowest first. No run crosses a multiple of 64. */
struct amd_bits {
    struct {
        uint8_t first, count;
    } runs[3];
};

enum amd_piece_kind {
    PIECE_REGISTER = 1, /* or a constant in its place */
    PIECE_SLOT,         /* one in the list of an image's addresses */
    PIECE_NUMBER,
    PIECE_WORDS, /* each value has a spelling of its own, which may be empty */
};

enum amd_takes {
    TAKES_VECTOR = 1 << 0,
    TAKES_SCALAR = 1 << 1,
    TAKES_CONSTANT = 1 << 2,
    TAKES_LITERAL = 1 << 3,
};

/* Of a source, as far as it matters to constants. */
enum amd_type {
    TYPE_B32 = 0,
    TYPE_B64,
    TYPE_F64,
    TYPE_I16,
    TYPE_F16,
    TYPE_BF16,
    TYPE_F16X2,
    TYPE_BF16X2,
};

/* Which halves of a register are named, as in v1.l and v1.h. */
enum amd_halves { HALVES_NONE = 0, HALVES_HIGH, HALVES_BOTH };

enum amd_style {
    STYLE_DECIMAL = 0,
    STYLE_SIGNED,
    STYLE_HEX,
    STYLE_SIGNED_HEX,
    STYLE_SMALL,       /* in hex above 64 */
    STYLE_TRUTH_TABLE, /* in hex above 10 */
    STYLE_CONSTANT,    /* as an inline constant, if there is one of that value */
    STYLE_DOUBLE,
    STYLE_TARGET,
    STYLE_LANES,
    STYLE_SWIZZLE,
};

enum { NO_COUNT = UINT8_MAX, MAX_FORM_PIECES = 28 };

/* An operand or a modifier. */
struct amd_piece {
    uint8_t kind; /* enum amd_piece_kind */
    struct amd_bits bits;
    uint8_t shift;     /* by which the bits go to the left */
    uint8_t role;      /* enum operand_role */
    uint8_t awaits[2]; /* the counters that its bytes are limits for, plus one */
    char prefix[12];

    /* A register. */
    uint8_t takes; /* enum amd_takes */
    uint16_t code; /* is added to the bits, for an enum amd_source */
    uint8_t type;  /* enum amd_type */
    uint8_t count; /* or else the one of `counts` that the bits `by` choose */
    uint16_t counts;
    struct amd_bits by;
    uint8_t flags;  /* enum operand_flag */
    uint8_t halves; /* enum amd_halves */
    bool is_accumulator;
    bool is_paired; /* its lowest bit is the opposite of that of the first half's result */
    /* The places of the bits that change it, or 0. */
    uint8_t negate, absolute, extend, high, accumulator, scalar;
    uint8_t select, dpp; /* of SDWA's choice of bytes, and of the word of DPP */

    /* A number. */
    uint8_t style;    /* enum amd_style */
    bool is_optional; /* 0 is left out */
    bool is_signed;   /* in 16 bits, though it is not spelled so */

    /* Words. */
    bool is_operand;
    uint16_t words;
};

/* The registers that an instruction uses without naming them. */
enum amd_implied { USES_VCC = 1 << 0, USES_EXEC = 1 << 1, USES_M0 = 1 << 2, USES_SCC = 1 << 3 };

struct amd_form {
    uint64_t mask[2], match[2]; /* of all the bits that nothing else explains */
    char suffix[9];             /* of the mnemonic, as "_e32" */
    uint8_t encoding;
    uint8_t size;                     /* without a literal that a source asks for */
    uint8_t reads, writes;            /* enum amd_implied */
    uint8_t signals;                  /* a bit for each enum amd_counter */
    uint16_t pieces[MAX_FORM_PIECES]; /* up to the first 0 */
};

extern const struct amd_piece amd_pieces[];

/* `bits` are the first 16 bytes. NULL if no form explains them. */
const struct amd_form *amd_form(const struct amd_generation *generation, struct amd_match match,
                                const uint64_t bits[2]);
/* NULL if the value has no meaning. */
const struct span *amd_word(const struct amd_piece *piece, uint64_t value);
/* NO_COUNT if the value has no meaning. */
uint8_t amd_count(const struct amd_piece *piece, uint64_t value);

#endif
