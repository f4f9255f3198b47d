#include "parsers/nvidia/nv_info.h"

/* As NVIDIA's tools print them, less the prefix EIATTR_. */
/* clang-format off */
static const char *const names[] = {
    [0x00] = "ERROR", "PAD", "IMAGE_SLOT", "JUMPTABLE_RELOCS", "CTAIDZ_USED", "MAX_THREADS",
             "IMAGE_OFFSET", "IMAGE_SIZE",
    [0x08] = "TEXTURE_NORMALIZED", "SAMPLER_INIT", "PARAM_CBANK", "SMEM_PARAM_OFFSETS",
             "CBANK_PARAM_OFFSETS", "SYNC_STACK", "TEXID_SAMPID_MAP", "EXTERNS",
    [0x10] = "REQNTID", "FRAME_SIZE", "MIN_STACK_SIZE", "SAMPLER_FORCE_UNNORMALIZED",
             "BINDLESS_IMAGE_OFFSETS", "BINDLESS_TEXTURE_BANK", "BINDLESS_SURFACE_BANK",
             "KPARAM_INFO",
    [0x18] = "SMEM_PARAM_SIZE", "CBANK_PARAM_SIZE", "QUERY_NUMATTRIB", "MAXREG_COUNT",
             "EXIT_INSTR_OFFSETS", "S2RCTAID_INSTR_OFFSETS", "CRS_STACK_SIZE", "NEED_CNP_WRAPPER",
    [0x20] = "NEED_CNP_PATCH", "EXPLICIT_CACHING", "ISTYPEP_USED", "MAX_STACK_SIZE", "SUQ_USED",
             "LD_CACHEMOD_INSTR_OFFSETS", "LOAD_CACHE_REQUEST", "ATOM_SYS_INSTR_OFFSETS",
    [0x28] = "COOP_GROUP_INSTR_OFFSETS", "COOP_GROUP_MASK_REGIDS", "SW1850030_WAR", "WMMA_USED",
             "HAS_PRE_V10_OBJECT", "ATOMF16_EMUL_INSTR_OFFSETS", "ATOM16_EMUL_INSTR_REG_MAP",
             "REGCOUNT",
    [0x30] = "SW2393858_WAR", "INT_WARP_WIDE_INSTR_OFFSETS", "SHARED_SCRATCH", "STATISTICS",
             "INDIRECT_BRANCH_TARGETS", "SW2861232_WAR", "SW_WAR", "CUDA_API_VERSION",
    [0x38] = "NUM_MBARRIERS", "MBARRIER_INSTR_OFFSETS", "COROUTINE_RESUME_ID_OFFSETS",
             "SAM_REGION_STACK_SIZE", "PER_REG_TARGET_PERF_STATS", "CTA_PER_CLUSTER",
             "EXPLICIT_CLUSTER", "MAX_CLUSTER_RANK",
    [0x40] = "INSTR_REG_MAP", "RESERVED_SMEM_USED", "RESERVED_SMEM_0_SIZE", "UCODE_SECTION_DATA",
             "UNUSED_LOAD_BYTE_OFFSET", "KPARAM_INFO_V2", "SYSCALL_OFFSETS",
             "SW_WAR_MEMBAR_SYS_INSTR_OFFSETS",
    [0x48] = "GRAPHICS_GLOBAL_CBANK", "SHADER_TYPE", "VRC_CTA_INIT_COUNT", "TOOLS_PATCH_FUNC",
             "NUM_BARRIERS", "TEXMODE_INDEPENDENT", "PERF_STATISTICS", "AT_ENTRY_FRAGMENTS",
    [0x50] = "SPARSE_MMA_MASK", "TCGEN05_1CTA_USED", "TCGEN05_2CTA_USED", "GEN_ERRBAR_AT_EXIT",
             "REG_RECONFIG", "ANNOTATIONS", NULL, "STACK_CANARY_TRAP_OFFSETS",
    [0x58] = "STUB_FUNCTION_KIND", "LOCAL_CTA_ASYNC_STORE_OFFSETS", "MERCURY_FINALIZER_OPTIONS",
             "BLOCKS_ARE_CLUSTERS", "SANITIZE", "SYSCALLS_FALLBACK", "CUDA_REQ",
             "MERCURY_ISA_VERSION",
    [0x60] = NULL, "RTCORE_ENTRY", "CLUSTER_LAUNCH_CONTROL_USED", NULL, "MIN_PER_CTA_MEMORY_SIZE",
             "IGNOREOOB_CP_ASYNC_BULK_INSTR_OFFSETS", "LANGUAGE", NULL,
};
/* clang-format on */

static void describe_record(struct parse *parse, uint64_t offset, const struct attribute *attribute)
{
    static const struct constant formats[] = {{FORMAT_FLAG, "no value"},
                                              {FORMAT_BYTE, "one byte"},
                                              {FORMAT_HALF, "two bytes"},
                                              {FORMAT_SIZED, "size, then value"},
                                              {0, NULL}};
    const char *name = attribute->id < COUNT(names) ? names[attribute->id] : NULL;
    const struct constant ids[] = {{attribute->id, name}, {0, NULL}};

    struct reader r = parse_reader(parse, offset, name ? name : "unknown attribute");
    const bool sized = field_enum(&r, "format", 1, formats) == FORMAT_SIZED;
    field_integer(&r, "attribute", 1, FIELD_HEX, ids);
    if (!sized) {
        if (attribute->value.size)
            field_uint(&r, "value", attribute->value.size);
        return;
    }
    field_uint(&r, "size", 2);
    const bool names_symbol = attribute_is_per_symbol(attribute->id);
    const struct extent words = rows_in_window(parse->fields, attribute->value, 4);
    r.at += 4 * words.offset;
    for (uint64_t i = words.offset; i < extent_end(words); i++)
        field_uint(&r, names_symbol && i == 0 ? "symbol_index" : "value", 4);
}

void nv_info_describe_window(struct parse *parse, struct extent section)
{
    const struct extent window = parse->fields->window;
    struct attribute attribute;
    for (uint64_t at = section.offset; at < extent_end(window) && parse_spend(parse, 1) &&
                                       attribute_next(parse->bytes, &section, &attribute);
         at = section.offset)
        if (section.offset > window.offset)
            describe_record(parse, at, &attribute);
}
