/* The kinds of node. The table in kind.c has the names and properties of each. */
#ifndef PARSERS_KIND_H
#define PARSERS_KIND_H

#include "parsers/kernel.h"
#include "parsers/lexer.h"

enum kind {
    KIND_UNKNOWN = 0,
    KIND_INPUTS,
    KIND_DIRECTORY,
    KIND_FILE,
    KIND_ARCHIVE,
    KIND_ELF,
    KIND_PE,
    KIND_MACH_O,
    KIND_SECTION,
    KIND_HOST,
    KIND_GROUP,
    KIND_SYMBOL,
    KIND_DATA, /* the group of an object's variables */
    KIND_VARIABLE,
    KIND_SNAPSHOT,
    KIND_KPACK,
    KIND_FATBIN,
    KIND_BUNDLE,
    KIND_OFFLOAD_BINARY,
    KIND_NCU_REPORT,
    KIND_LAUNCH,            /* of a kernel, in a report */
    KIND_SOURCE,            /* a source file that a report has imported */
    KIND_RUN_TIME_COMPILER, /* stands for the kernels that a host program compiles as it runs */
    KIND_CUBIN,
    KIND_PTX,
    KIND_AMDGPU,
    KIND_SPIRV,
    KIND_ZEBIN,
    KIND_METALLIB,
    KIND_METAL_SOURCE,
    KIND_LTO_IR,
    KIND_BITCODE,
    KIND_TILE_IR,
    KIND_MERCURY,
    KIND_RELOCATABLE_PTX,
    KIND_FATBIN_INDEX,
    KIND_CONCATENATED,
    KIND_OPAQUE,
    KIND_PROFILE, /* its kernels stand in for those that ran and that no input has */
    KIND_KERNEL,
    KIND_FUNCTION,
    KIND_COUNT
};

enum kind_role {
    KIND_ROLE_HOST = 0,  /* no sign of GPU code by itself */
    KIND_ROLE_CONTAINER, /* made to hold GPU code, or a part of a report */
    KIND_ROLE_OBJECT,    /* code for one target */
    KIND_ROLE_CODE,      /* a kernel or function of such an object */
};

struct kind_info {
    const char *name;      /* in JSON and in flags */
    const char *label;     /* for people */
    const char *extension; /* of a file with its bytes */
    const char *zstd_cost; /* if its toolchain can compress its objects so: what that takes */
    enum kind_role role;

    bool has_sections;    /* its children are a host program's sections */
    bool picks_one_image; /* a GPU loads only one of the objects in it */

    /* The rest is for objects. */
    bool is_jit;                     /* the driver compiles it when it loads */
    bool is_opaque;                  /* its kernels cannot be listed */
    bool may_hold_objects;           /* of other kinds, after its kernels */
    uint8_t rank;                    /* in a list of one target's objects */
    bool has_slots[SLOT_ROLE_COUNT]; /* the lists, other than parameters, that its kernels have */
    uint32_t figures; /* the set of those that every kernel has, whether or not we know them */
    lexer_fn *lexer;  /* if it is text */
    const char *image_word; /* follows the target, where that alone would suggest machine code */
    /* Of machine code, in its vendor's terms. */
    const char *register_unit, *wave_word, *spill_unit, *stack_word;
    const char *why_unjudged; /* if we do not know which GPUs load it */
};

extern const struct kind_info kind_table[KIND_COUNT];

static inline const struct kind_info *kind_info(enum kind kind)
{
    return &kind_table[kind];
}

static inline const char *kind_name(enum kind kind)
{
    return kind_table[kind].name;
}

static inline bool kind_is_gpu(enum kind kind)
{
    return kind_table[kind].role != KIND_ROLE_HOST;
}

static inline bool kind_is_object(enum kind kind)
{
    return kind_table[kind].role == KIND_ROLE_OBJECT;
}

static inline bool kind_is_code(enum kind kind)
{
    return kind_table[kind].role == KIND_ROLE_CODE;
}

/* Its name may be a mangled one. */
static inline bool kind_is_mangled(enum kind kind)
{
    return kind_is_code(kind) || kind == KIND_VARIABLE || kind == KIND_LAUNCH;
}

/* Such a node only gathers things that lie all over its object, and has no bytes of its own. */
static inline bool kind_is_group(enum kind kind)
{
    return kind == KIND_GROUP || kind == KIND_DATA;
}

static inline bool kind_is_text(enum kind kind)
{
    return kind_table[kind].lexer != NULL;
}

static inline bool kind_is_machine_code(enum kind kind)
{
    return kind_is_object(kind) && !kind_table[kind].is_jit && !kind_table[kind].is_opaque;
}

#endif
