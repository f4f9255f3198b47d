/* The resources of each GPU architecture: one table for each vendor. */
#ifndef SRC_GPUS_DEVICES_H
#define SRC_GPUS_DEVICES_H

#include "parsers/base/span.h"

enum { KIB = 1024, MAX_BLOCK = 1024, WARP = 32, REGISTERS_PER_SM = 65536, REGISTER_UNIT = 256 };

struct nvidia_device {
    uint32_t sm;
    uint32_t warps, blocks;                /* per SM */
    uint32_t shared_kib, block_shared_kib; /* per SM; per block, after opting in */
    uint32_t shared_reserved, shared_unit; /* bytes */
    uint32_t barriers;                     /* per SM; 0 if they set no limit */
    uint32_t block_registers;
    uint32_t partitions; /* of the register file */
    bool stands_alone;   /* it is promised no cubins but its own, and they run nowhere else */
};

enum sgpr_file { SGPRS_GFX6, SGPRS_GFX8, SGPRS_AMPLE };

/* When two compute units work as one. */
enum wgp_use { WGP_NEVER, WGP_BY_MODE, WGP_ALWAYS };

struct amd_device {
    const char *processors;    /* separated by spaces */
    const char *generic;       /* the generic target that covers them, or NULL */
    uint32_t waves;            /* per SIMD */
    uint32_t vgprs, vgpr_unit; /* per lane in wave64; both double in wave32 */
    enum sgpr_file sgprs;
    uint32_t lds_kib;  /* per compute unit, and the most that a workgroup can have */
    uint32_t lds_unit; /* bytes */
    uint32_t simds;    /* per compute unit */
    enum wgp_use wgp;
};

/* NULL for an architecture that is not in the table. */
const struct nvidia_device *nvidia_device(uint32_t sm);
const struct amd_device *amd_device(const char *processor);
/* Goes through the table. NULL past the last. */
const struct amd_device *amd_device_at(size_t index);
/* Whether it is a chip for Jetson and the like, and in no graphics card. */
bool nvidia_is_embedded(uint32_t sm);

#endif
