#include "parsers/kind.h"

#define FOR_APPLE "it is for Apple's GPUs, which gpudig does not check"

#define OF_MACHINE_CODE                                                                            \
    (FIGURES_OF_ANY_CODE | FIGURE_BIT(REGISTERS) | FIGURE_BIT(STACK) | FIGURE_BIT(SPILLS))

const struct kind_info kind_table[KIND_COUNT] = {
    [KIND_UNKNOWN] = {"unknown", "unknown", "bin", .role = KIND_ROLE_HOST},
    [KIND_INPUTS] = {"inputs", "inputs", "bin", .role = KIND_ROLE_HOST},
    [KIND_DIRECTORY] = {"directory", "directory", "bin", .role = KIND_ROLE_HOST},
    [KIND_FILE] = {"file", "file", "bin", .role = KIND_ROLE_HOST},
    [KIND_ARCHIVE] = {"archive", "archive", "bin", .role = KIND_ROLE_HOST},
    [KIND_ELF] = {"elf", "ELF", "bin", .role = KIND_ROLE_HOST, .has_sections = true},
    [KIND_PE] = {"pe", "PE", "bin", .role = KIND_ROLE_HOST, .has_sections = true},
    [KIND_MACH_O] = {"mach-o", "Mach-O", "bin", .role = KIND_ROLE_HOST, .has_sections = true},
    [KIND_SECTION] = {"section", "section", "bin", .role = KIND_ROLE_HOST},
    [KIND_HOST] = {"host", "host", "bin", .role = KIND_ROLE_HOST},
    [KIND_GROUP] = {"group", "group", "bin", .role = KIND_ROLE_HOST},
    [KIND_SYMBOL] = {"symbol", "symbol", "bin", .role = KIND_ROLE_HOST},
    [KIND_DATA] = {"data", "data", "bin", .role = KIND_ROLE_HOST},
    [KIND_VARIABLE] = {"variable", "variable", "bin", .role = KIND_ROLE_HOST},
    [KIND_SNAPSHOT] = {"snapshot", "snapshot", "snap", .role = KIND_ROLE_HOST},

    [KIND_KPACK] = {"kpack", "kpack", "bin", .role = KIND_ROLE_CONTAINER},
    [KIND_FATBIN] = {"cuda-fatbin", "fatbin", "fatbin", .role = KIND_ROLE_CONTAINER,
                     .picks_one_image = true,
                     .zstd_cost = "needs CUDA 12.4 (driver 550); nvcc --compress-mode=size"},
    [KIND_BUNDLE] =
        {"hip-bundle", "bundle", "hipfb", .role = KIND_ROLE_CONTAINER, .picks_one_image = true,
         .zstd_cost =
             "needs a HIP runtime that reads compressed bundles; clang --offload-compress"},
    [KIND_OFFLOAD_BINARY] = {"offload-binary", "offload", "bin", .role = KIND_ROLE_CONTAINER},
    [KIND_NCU_REPORT] = {"ncu-report", "report", "ncu-rep", .role = KIND_ROLE_CONTAINER},
    [KIND_LAUNCH] = {"launch", "launch", "bin", .role = KIND_ROLE_CONTAINER},
    [KIND_SOURCE] = {"source", "source", "cu", .role = KIND_ROLE_CONTAINER},
    [KIND_RUN_TIME_COMPILER] = {"run-time-compiler", "compiled at run time", "bin",
                                .role = KIND_ROLE_CONTAINER},

    [KIND_CUBIN] = {"cubin", "cubin", "cubin", .role = KIND_ROLE_OBJECT, .rank = 1,
                    .figures = OF_MACHINE_CODE | FIGURE_BIT(SHARED_RESERVED) | FIGURE_BIT(LOCAL) |
                               FIGURE_BIT(BARRIERS),
                    .has_slots[SLOT_CONSTANT_BANK] = true,
                    .spill_unit = "spill and refill instructions", .stack_word = "stack"},
    [KIND_PTX] = {"ptx", "PTX", "ptx", .role = KIND_ROLE_OBJECT, .is_jit = true, .rank = 2,
                  .figures = FIGURES_OF_ANY_CODE | FIGURE_BIT(LOCAL), .image_word = "PTX",
                  .lexer = ptx_lexer, .has_slots[SLOT_REGISTERS] = true},
    [KIND_AMDGPU] = {"amdgpu", "AMDGPU", "co", .role = KIND_ROLE_OBJECT, .rank = 3,
                     .figures = OF_MACHINE_CODE | FIGURE_BIT(SHARED_RESERVED) | FIGURE_BIT(SGPRS) |
                                FIGURE_BIT(SGPR_SPILLS) | FIGURE_BIT(WAVE_SIZE),
                     .register_unit = " VGPRs", .spill_unit = "registers", .stack_word = "scratch"},
    [KIND_SPIRV] = {"spirv", "SPIR-V", "spv", .role = KIND_ROLE_OBJECT, .is_jit = true,
                    .figures = FIGURES_OF_ANY_CODE, .rank = 4, .image_word = "SPIR-V",
                    .has_slots = {[SLOT_BINDING] = true, [SLOT_SPECIALISATION] = true}},
    [KIND_ZEBIN] = {"zebin", "zebin", "zebin", .role = KIND_ROLE_OBJECT, .rank = 8,
                    .may_hold_objects = true,
                    .figures = OF_MACHINE_CODE | FIGURE_BIT(LOCAL) | FIGURE_BIT(BARRIERS) |
                               FIGURE_BIT(WAVE_SIZE),
                    .register_unit = " GRFs", .wave_word = "SIMD", .spill_unit = "bytes",
                    .stack_word = "scratch",
                    .why_unjudged = "it is for Intel's GPUs, which gpudig does not check"},
    [KIND_METALLIB] = {"metallib", "Metal library", "metallib", .role = KIND_ROLE_OBJECT,
                       .is_jit = true, .rank = 9, .figures = FIGURES_OF_ANY_CODE,
                       .image_word = "Metal", .why_unjudged = FOR_APPLE},
    [KIND_METAL_SOURCE] = {"metal-source", "Metal source", "metal", .role = KIND_ROLE_OBJECT,
                           .is_opaque = true, .rank = 10, .image_word = "Metal source",
                           .why_unjudged = FOR_APPLE},
    [KIND_LTO_IR] = {"lto-ir", "LTO IR", "bin", .role = KIND_ROLE_OBJECT, .is_opaque = true,
                     .rank = 5, .image_word = "LTO IR"},
    [KIND_BITCODE] = {"bitcode", "bitcode", "bc", .role = KIND_ROLE_OBJECT, .is_opaque = true,
                      .rank = 6, .image_word = "bitcode"},
    [KIND_TILE_IR] = {"tile-ir", "Tile IR", "tilebc", .role = KIND_ROLE_OBJECT, .is_opaque = true,
                      .rank = 11, .image_word = "Tile IR"},
    [KIND_MERCURY] = {"mercury", "Mercury", "bin", .role = KIND_ROLE_OBJECT, .is_opaque = true,
                      .rank = 12, .image_word = "Mercury"},
    [KIND_RELOCATABLE_PTX] = {"relocatable-ptx", "relocatable PTX", "bin", .role = KIND_ROLE_OBJECT,
                              .is_opaque = true, .rank = 13, .image_word = "relocatable PTX"},
    [KIND_FATBIN_INDEX] = {"fatbin-index", "index", "bin", .role = KIND_ROLE_OBJECT,
                           .is_opaque = true, .rank = 14, .image_word = "index"},
    [KIND_CONCATENATED] = {"concatenated", "concatenated entry", "bin", .role = KIND_ROLE_OBJECT,
                           .is_opaque = true, .rank = 15, .image_word = "concatenated"},
    [KIND_OPAQUE] = {"unknown", "unknown", "bin", .role = KIND_ROLE_OBJECT, .is_opaque = true,
                     .rank = 7, .image_word = "opaque"},
    [KIND_PROFILE] = {"profile", "profile", "bin", .role = KIND_ROLE_OBJECT, .is_jit = true,
                      .rank = 16, .why_unjudged = "a profile contains no code"},

    [KIND_KERNEL] = {"kernel", "kernel", "bin", .role = KIND_ROLE_CODE},
    [KIND_FUNCTION] = {"function", "function", "bin", .role = KIND_ROLE_CODE},
};
