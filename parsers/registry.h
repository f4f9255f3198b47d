/* The formats that we know, and the ways of finding them in a run of bytes. */
#ifndef PARSERS_REGISTRY_H
#define PARSERS_REGISTRY_H

#include "parsers/parser.h"

extern const struct format amdgpu_format, tar_format, ar_format, cpio_format, bitcode_format,
    bundle_format, bzip2_format, ccob_format, coff_format, cubin_format, cuobjdump_format,
    elf_format, fatbin_format, gzip_format, kpack_format, offload_format, pe_format, ptx_format,
    sealed_format, snapshot_format, skippable_zstd_format, spirv_format, text_bundle_format,
    thin_ar_format, xz_format, zip_format, zstd_format, zebin_format, patch_tokens_format,
    mach_o_format, fat_mach_o_format, metallib_format, metal_source_format, tile_ir_format,
    lzma_format, zlib_format, lto_object_format, pyinstaller_format, ncu_report_format;

/* In the order in which they are probed; ends with NULL. */
extern const struct format *const formats[];

bool format_matches(const struct format *format, struct span bytes);
/* The first format that recognises the bytes, or NULL. */
const struct format *format_probe(struct span bytes);

/* Lets the format that knows a host file's section by its name say how to read it. */
void format_claim_section(struct parse *parse, struct child *section);
/* A `claim_section` for sections with one of these names, which end with NULL. A linked PE
 * file cuts names to eight bytes, so each has a short form too. */
bool claim_as_sequence(struct child *section, const char *const *names);

/* What a split library keeps in place of its code. Only the name of its section tells it. */
extern const struct format kpack_reference_format;
/* Known things one after another, with zeros between: a fatbin section, a file of bundles. */
extern const struct format sequence_format;
/* Bytes that no parser claims. They have children only if a scan finds some. */
extern const struct format unclaimed_format;
/* The `describe_child` of these two. Only a wrapper has a header outside its child. */
void describe_wrapper(struct parse *parse, enum kind kind, uint64_t anchor);

/* How to read the node's bytes when its container has not said: one thing, several, or none. */
const struct format *format_for(struct parse *parse);
/*
 * Settles the format and the kind of the bytes, and reports if they are not what their container
 * claims or their name promises. `given` is the container's format for them, and may be NULL.
 */
const struct format *format_choose(struct parse *parse, const struct format *given);

#endif
