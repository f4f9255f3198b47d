/*
 * The contract between the engine and a format.
 *
 * A parser is lent the bytes of one node for one call. It reports what it finds through the
 * `parse` and keeps nothing. It never opens a child, decompresses or does I/O, so depth, size and
 * cancellation are dealt with once, in the engine. All offsets count from the start of
 * `parse->bytes`, and all spans that a parser passes on need only outlive that call.
 */
#ifndef PARSERS_PARSER_H
#define PARSERS_PARSER_H

#include <stdatomic.h>

#include "parsers/base/memory.h"
#include "parsers/base/reader.h"
#include "parsers/kernel.h"
#include "parsers/kind.h"
#include "parsers/variable.h"

enum codec {
    CODEC_NONE = 0,
    CODEC_LZ4,
    CODEC_ZSTD,
    CODEC_ZLIB,
    CODEC_GZIP,
    CODEC_DEFLATE,
    CODEC_XZ,
    CODEC_ZIP_LZMA,
    CODEC_BZIP2,
    CODEC_LZMA,
    CODEC_COUNT
};

enum inspection {
    COMPLETE = 0,
    PARTIAL,
    OPAQUE, /* known to be nothing that a GPU loads as it is, such as bitcode */
    UNREAD, /* it may hold code that a GPU loads, and was not decoded */
    CAPACITY,
    MALFORMED,
};

const char *inspection_name(enum inspection inspection);
/* Whether it is malformed or over a limit. */
bool inspection_is_damage(enum inspection inspection);

enum { MAX_LIMITATIONS = 8 };

/* The worst that was seen of something, and the first few reasons. */
struct diagnostics {
    enum inspection inspection;
    uint8_t count;
    const char *limitations[MAX_LIMITATIONS];
};

enum checksum { CHECKSUM_NONE = 0, CHECKSUM_MD5_PREFIX, CHECKSUM_CRC32 };

enum child_flag {
    CHILD_BY_SCAN = 1 << 0,
    CHILD_LEAF = 1 << 1,      /* there is nothing in it to open */
    CHILD_AUXILIARY = 1 << 2, /* of no interest until someone asks for it */
    CHILD_EXTERNAL = 1 << 3,  /* `name` is the path of a file beside the container */
    CHILD_PATTERN = 1 << 4,   /* and that path is a pattern for glob(3), which need match nothing */
    CHILD_CUT_SHORT = 1 << 5, /* its stream breaks off, after `decoded_size` bytes */
    CHILD_DOUBTFUL = 1 << 6,  /* it may be a piece of compressed data, so its damage is none */
};

struct child {
    enum kind kind;              /* what its container takes it for */
    const struct format *format; /* NULL to go by its content */
    /* The header that declares the child. The id is made from its offset. */
    struct extent header;
    struct extent at;
    struct span name, target;
    enum codec codec;
    uint64_t decoded_size; /* as claimed */
    enum checksum checksum;
    uint64_t checksum_value;
    uint16_t flags;
    /* Of a pattern: it may also lead into a folder of this name, beside any above the container. */
    const char *shared_folder;
    /* Of any other external child: what to say if its container is no file of its own. */
    const char *why_not_sought;
    const struct variable *variable; /* of KIND_VARIABLE */
    struct diagnostics diagnostics;
};

struct kernel {
    enum kind kind; /* KIND_KERNEL or KIND_FUNCTION */
    bool is_static; /* so one of its name in another source file is another */
    struct span name;
    uint64_t anchor; /* the offset of its declaration: the id, and the way back for `describe` */
    struct extent code;
    struct figures figures;
    VECTOR(struct slot) slots;
    struct diagnostics diagnostics;
};

enum stream_status { STREAM_WHOLE = 0, STREAM_CORRUPT, STREAM_TOO_LARGE, STREAM_CANCELLED };

struct stream_size {
    enum stream_status status;
    uint64_t stored, decoded;
    const char *complaint; /* for STREAM_TOO_LARGE, if it is not over a limit; else NULL */
};

struct small_file {
    struct span bytes;
    const char *error; /* NULL if it was read, or is not there */
    bool exists;
    int64_t changed; /* in seconds since 1970 */
};

/* How many waves of such a kernel are resident at that block size; UNKNOWN if it cannot tell. */
typedef uint64_t resident_waves_fn(struct span target, const struct figures *figures,
                                   uint32_t threads);

struct parse;
struct object_map; /* see links.h */

/* What the engine does for a parser. */
struct parse_services {
    void (*add_child)(struct parse *parse, const struct child *child);
    void (*add_kernel)(struct parse *parse, const struct kernel *kernel);
    /* Finds where the compressed stream at `offset` ends. */
    struct stream_size (*measure)(struct parse *parse, enum codec codec, uint64_t offset);
    /* Decodes the first bytes of the stream at `offset`, and returns how many. */
    size_t (*peek)(struct parse *parse, enum codec codec, uint64_t offset, uint8_t *head,
                   size_t capacity);
    /* A walk has got this far, so the pages behind it can go. */
    void (*passed)(struct parse *parse, uint64_t offset);
    /* If the bytes are a file, on disk or in an archive: the one beside it that differs only in its
     * extension. May be NULL. */
    struct small_file (*read_beside)(struct parse *parse, const char *extension, uint64_t limit);
};

/* How a kernel is launched, where a file beside it says so. */
struct triton_metadata {
    const char *kernel; /* its name */
    uint32_t threads, shared_bytes;
    uint32_t tensor_columns;   /* of tensor memory */
    const char *configuration; /* what tells it from other tunings: "4 warps, 3 stages" */
    const char *hash;          /* of all that it was compiled from */
};

/* What the bytes say about themselves, where the container could not know. */
struct identity {
    enum kind kind;
    uint32_t version; /* PTX: 100 x major + minor */
    struct span name, target;
    const char *flavour;                  /* "ELF x86-64" */
    const char *compiler;                 /* "CUDA 12.9", "clang 22.1.0" */
    uint64_t size;                        /* without padding at the end */
    const struct triton_metadata *triton; /* or NULL */
    struct span refers_to; /* the program whose code lies in other files, as those name it */
    const char *extensions, *capabilities; /* that it asks of a driver, as words */
    uint64_t fingerprint; /* a hash of all of it, if its kernels' names say nothing; else 0 */
    bool is_unlinked;
    /* As words, or NULL: the functions and variables that a link must find in other objects, and
     * those that it can take from this one. Its own kernels are left out, as the tree has them. */
    const char *imports, *exports;
};

/* For the members of an identity that are words with blanks between them. */
struct word_list {
    char *items;
    size_t count, capacity;
};

void word_list_add(struct arena *arena, struct word_list *words, struct span word);
const char *word_list_text(struct arena *arena, struct word_list *words);

/* Returns a lasting copy of the bytes, which is aligned for any struct and followed by a NUL. */
typedef struct span keep_fn(void *context, struct span bytes);
/* Makes it outlast the call to the parser, by replacing all that it points to with copies. */
void identity_keep(struct identity *identity, keep_fn *keep, void *context);

/* A named piece of a host program's data. */
struct host_symbol {
    struct extent at; /* with no size, if the file states none */
    struct span name; /* within the program's bytes */
};

struct host_symbols {
    struct host_symbol *items;
    size_t count, capacity;
};

/* What the hardware is told to do for a kernel: how it computes, and what it sets up first. */
enum mode_group { MODES_OF_ARITHMETIC, MODES_OF_LAUNCH, MODE_GROUPS };

/* Where indirect branches may lead, as the compiler has recorded it: offsets in the kernel. */
struct jumps {
    struct jump {
        uint32_t from, to;
    } * items;
    size_t count, capacity;
};

/* Where a kernel finds what its launch gives it, if its descriptor chooses that, as on AMD. */
struct launch_inputs {
    uint8_t thread_ids; /* how many of x, y and z it gets; 0 if nothing here is known */
    /* The uniform registers with the address of its parameters, and of its dispatch packet. */
    struct extent parameters, dispatch;
    uint64_t block_size; /* the place of its three 16-bit sides among the parameters, or 0 */
};

/* What a disassembler must know of a kernel, beyond its bytes. */
struct code_origin {
    uint64_t symbol_index;          /* in the object's symbol table */
    uint64_t address;               /* of the first instruction */
    uint64_t parameter_base;        /* in constant bank 0; 0 if it is not known */
    bool marks_spills;              /* the compiler has listed the instructions that spill: */
    VECTOR(uint64_t) spills;        /* their offsets in the kernel */
    struct span modes[MODE_GROUPS]; /* those that are not 0: "denorm_mode_32=3 ieee_mode=1" */
    struct jumps jumps;
    struct launch_inputs inputs;
    struct arena *arena;
};

/* Adds one of the modes. */
void origin_add_mode(struct code_origin *origin, enum mode_group group, const char *name,
                     uint64_t value);

struct parse {
    struct span bytes;
    uint64_t base; /* of `bytes` in its space, for messages */
    bool scan;     /* look for GPU code in bytes that nothing claims */
    bool by_scan;  /* `delimit` is asked about a chance hit, and must not give it the benefit of
                      doubt */
    uint64_t max_object;
    uint64_t max_scratch; /* parse_spend stops a parser that has taken more; 0 for no limit */
    const struct identity *referrer; /* of what has named this file as its child; else NULL */
    struct arena *scratch;
    const atomic_bool *cancel;
    const struct parse_services *services;
    resident_waves_fn *resident_waves;
    void *engine;               /* for the services */
    struct field_sink *fields;  /* only while describing */
    struct code_origin *origin; /* if set, reading a kernel fills it in */

    uint64_t effort; /* what is left for parse_spend */
    bool stopped;
    struct identity identity; /* starts as the container's claim */
    struct diagnostics diagnostics;
};

/* Receives the bytes that stand for a kernel's code in comparisons. */
typedef void digest_fn(void *context, struct span bytes);
typedef void normalise_fn(struct span code, digest_fn *digest, void *context);

/* What running some code comes to. Snapshots hold these numbers. */
enum work {
    WORK_UNKNOWN = 0,
    WORK_NONE,  /* it touches no global memory */
    WORK_TRAPS, /* nor can it end without a trap */
    WORK_DONE,
    WORK_UNSURE, /* it has generic accesses, which may all lead to its stack */
};

/* Any function may be missing, except that a format has `expand` or `delimit`. */
struct format {
    const char *name;
    enum kind kind;
    /* The first bytes. The scan looks for them if `delimit` exists, and then needs three. */
    struct span magic;
    bool never_scanned;      /* too common in ordinary data to be worth validating */
    bool never_probed;       /* only its place in a program tells it */
    bool magic_is_optional;  /* a file may start otherwise, and `probe` alone decides */
    bool separates_programs; /* each child is a program of its own, and not linked with the rest */
    /* Each child is named as in amd/kpack.h. Those of one name are one choice, across all archives.
     */
    bool names_units;
    /* Decides whether bytes that start with the magic, if any, are of this format. Cheap. */
    bool (*probe)(struct span bytes);
    /* For formats that can stand among other bytes: sets `at` and `header`, and reports damage to
     * the child. A wrapper also names the codec of its payload. False: there is no such thing. */
    bool (*delimit)(struct parse *parse, uint64_t offset, struct child *child);
    /* For a container of code objects and nothing else, whose magic has four bytes or more: the
     * size that its header claims, or 0 if the bytes do not start with one. The rest may be
     * missing. */
    uint64_t (*claimed_size)(struct span bytes);
    /* Whether a host file's section is this format's by its name. If so, it sets how to read it. */
    bool (*claim_section)(struct parse *parse, struct child *section);
    /* Emits the children or kernels, one level deep. Wrappers have none. */
    void (*expand)(struct parse *parse);
    /* Emit the fields of the node itself, and of the header that declares one of its children. */
    void (*describe)(struct parse *parse);
    void (*describe_child)(struct parse *parse, enum kind kind, uint64_t anchor);
    /* For a host program: adds the symbols of its data, in the scratch arena. They are sorted by
     * offset, and the best name for an offset comes first. */
    void (*list_symbols)(struct parse *parse, struct host_symbols *symbols);
    /* For a code object: adds its variables, in the scratch arena. It needs no services. */
    void (*list_variables)(struct parse *parse, struct variables *variables);
    /* Likewise its relocations, or what it has in their place. */
    void (*list_links)(struct parse *parse, struct object_map *map);
    /* For an archive that is read from its start: the next name from `*offset` on, if it is all
     * there. */
    bool (*next_member)(struct arena *arena, struct span bytes, uint64_t *offset,
                        struct span *name);
    /* For code that holds build-specific text: passes on the rest. */
    normalise_fn *normalise;
    /*
     * For code that is text: what one kernel or function of a module does, without its callees.
     * Sets `calls` if one of those might do more. `traps` names those that are known to always
     * trap, and ends with an empty one.
     */
    enum work (*work_of)(struct span module, struct span code, const struct span *traps,
                         bool *calls);
    /* Why some figures are unknown for every kernel of this format. */
    const char *kernel_caveat;
};

/* ---- Reporting ---- */

/* Records a limitation, which must outlive the call to the parser. COMPLETE makes it a remark. */
void diagnose(struct diagnostics *diagnostics, enum inspection inspection, const char *text);
/* The same, formatted, and led by the place. */
void report(struct parse *parse, struct diagnostics *diagnostics, enum inspection inspection,
            uint64_t offset, const char *format, ...) PRINTF_LIKE(5, 6);
/* Whether `at` lies within the bytes. If not, reports that `what` is cut short, and clips `at`. */
bool parse_fits(struct parse *parse, struct diagnostics *diagnostics, const char *what,
                struct extent *at);

struct extents {
    struct extent *items;
    size_t count, capacity;
};

/* The runs of bytes that none of `claimed` covers, unless they are only padding. It sorts those. */
struct extents parse_gaps(struct parse *parse, struct extents *claimed);
/* For a container whose entries should cover it: bytes that are left over show a wrong entry. */
void report_gaps(struct parse *parse, struct extents *claimed);

/*
 * Any loop that an input can prolong pays for its steps here. The allowance grows with the size of
 * the bytes, so tables that point at each other cannot make a parse quadratic. False means stop:
 * the allowance or the scratch memory is spent (which is then reported), or the job is cancelled.
 */
bool parse_spend(struct parse *parse, uint64_t steps);
uint64_t parse_allowance(uint64_t size);
/* The NUL-terminated string at `offset` of `table`, paid for. */
struct span parse_string(struct parse *parse, struct span table, uint64_t offset);

/* These return false when the parser should stop. */
bool emit_child(struct parse *parse, const struct child *child);
bool emit_kernel(struct parse *parse, const struct kernel *kernel);
/* For bytes between siblings that are nothing sound. The cause is "N bytes " and `what`. */
bool emit_damage(struct parse *parse, uint64_t offset, uint64_t end, const char *what);
/* After an object's code: the group of its variables. `data` is a format of KIND_DATA, whose
 * `expand` calls the second with the object's `list_variables`. */
void emit_data_group(struct parse *parse, const struct format *data);
void emit_variables(struct parse *parse, void (*list)(struct parse *, struct variables *));

/* Starts the next kernel in `kernel`, keeping the room that its slots had. */
void kernel_begin(struct kernel *kernel, enum kind kind, uint64_t anchor);
/* Stores a figure. One that is too large to be real is unknown, with a limitation. */
void kernel_set(struct kernel *kernel, enum figure which, uint64_t value);

/* Settles the target that the payload names against its wrapper's, which wins. */
void parse_set_target(struct parse *parse, struct span target, bool agrees_with_wrapper);

/* Measures the stream at `child->at.offset`, and completes the child with its sizes or fault. */
void parse_measure(struct parse *parse, struct child *child);

/*
 * What `delimit` returns for a thing with an unmistakable start and a broken body. A scan reports
 * it as damage, and goes on after `header_size` bytes, since its true end is unknown.
 */
bool delimit_broken(struct parse *parse, struct child *child, uint64_t header_size);

/* For reading bytes with a parser's functions, outside the engine. It has no services. */
struct parse parse_alone(struct span bytes, struct arena *scratch);

static inline struct reader parse_reader(const struct parse *parse, uint64_t at, const char *group)
{
    return reader_at(parse->bytes, at, parse->fields, group);
}

#endif
