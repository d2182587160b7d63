/** @file
 * The limits of each GPU architecture, from compute capability 1.0 on.
 *
 * Every call is thread-safe. Only cudl_architecture_get_for_device() uses the driver.
 */
#ifndef CUDL_ARCHITECTURE_H
#define CUDL_ARCHITECTURE_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** Bits for cudl_architecture::flags. */
enum {
    /** cudl has no row for this capability, so limits are the nearest earlier row's. */
    CUDL_ARCHITECTURE_ESTIMATED = 1 << 0,
    /** Registers are allocated to a whole block, not to each warp. */
    CUDL_ARCHITECTURE_BLOCK_REGISTERS = 1 << 1,
    /** A kernel may choose the carve-out: the part of the L1 cache that becomes shared memory. */
    CUDL_ARCHITECTURE_CARVEOUT = 1 << 2,
    /** Barriers can run out before the other resources do. */
    CUDL_ARCHITECTURE_BARRIERS_LIMIT = 1 << 3,
    /** Caching global loads in L1 confines a block to half an SM. */
    CUDL_ARCHITECTURE_PARTITIONED_CACHING = 1 << 4,
};

/**
 * One streaming multiprocessor (SM) of an architecture. Shared memory is in bytes.
 *
 * Set `size`, and let one of the cudl_architecture_*() calls fill the rest. You may then change any
 * limit, for example to set `sm_count` or to model another chip. The strings are static.
 */
typedef struct cudl_architecture {
    size_t size;         /**< sizeof(cudl_architecture). */
    const char *name;    /**< The family, such as "Hopper". */
    const char *card;    /**< The card that cudl_architecture_parse() recognised, or NULL. */
    const char *sources; /**< Where the figures are from; "GPU limits" explains the tags. */
    int major;           /**< The compute capability's first part: 8 for 8.6. */
    int minor;           /**< The compute capability's second part: 6 for 8.6. */
    int suffix;          /**< 'a' or 'f' if parsed from a name such as sm_90a, else 0. */

    int sm_count;       /**< SMs on the device or card; 0 if only the capability is known. */
    int cores_per_sm;   /**< FP32 cores. */
    int resident_grids; /**< Kernels that the device can run at once. */

    unsigned flags; /**< CUDL_ARCHITECTURE_* bits. */

    int warps_per_sm;      /**< Warp slots. A warp has 32 threads. */
    int blocks_per_sm;     /**< The cap on resident blocks. */
    int threads_per_block; /**< The largest block. */

    int registers_per_sm;     /**< The size of the register file. */
    int registers_per_block;  /**< The most registers that one block can have. */
    int registers_per_thread; /**< The most registers that one thread can have. */
    int register_unit;        /**< Registers are allocated in multiples of this power of two. */
    int warp_granularity;     /**< Slices of the register file: 2 or 4. */

    int shared_per_sm;              /**< The SM's most shared memory, outside oversized mode. */
    int shared_per_block;           /**< The most for a block that has not opted in. */
    int shared_per_block_optin;     /**< The most for a block that has opted in. */
    int shared_per_sm_oversized;    /**< The SM's most in oversized mode; 0 with no such mode. */
    int shared_per_block_oversized; /**< The most for a block in oversized mode. */
    int shared_reserved;            /**< The bytes that the system adds to each block. */
    int shared_unit;                /**< Blocks get multiples of this power of two. */

    int barriers_per_sm;          /**< Named barriers; 0 where unknown. */
    int virtual_resources_per_sm; /**< NVIDIA's undocumented resource; 0 with none. */
    int portable_cluster_size;    /**< The largest cluster that needs no opt-in; 0 with none. */

    int carveout_count;        /**< How many of `carveouts_kib` are used. */
    int16_t carveouts_kib[16]; /**< The SM's possible amounts of shared memory, in KiB, rising. */
} cudl_architecture;

/**
 * Fill `architecture` for a compute capability, each part of which is at most 99.
 *
 * A capability that cudl's table lacks gets the limits of the nearest earlier one, and the flag
 * CUDL_ARCHITECTURE_ESTIMATED. The first such call also logs a warning. Fails with
 * CUDL_ERROR_INVALID_VALUE below 1.0.
 */
CUDL_API cudl_status cudl_architecture_get(int major, int minor, cudl_architecture *architecture);

/** Fill `architecture` with a row of the table, oldest first. CUDL_ERROR_NOT_FOUND past the end. */
CUDL_API cudl_status cudl_architecture_get_at(size_t index, cudl_architecture *architecture);

/** The number of rows in the table. */
CUDL_API size_t cudl_architecture_count(void);

/**
 * Like cudl_architecture_get(), from a name in any letter case: "9.0", "90", "sm_90", "sm_90a",
 * "compute_90", or a card such as "H100" or "NVIDIA GeForce RTX 4090".
 *
 * A card that cudl lists also sets `card` and, if all cards of that name agree, `sm_count`. A MIG
 * slice, a virtual GPU or an unlisted variant of a listed card sets neither. Fails with
 * CUDL_ERROR_INVALID_VALUE for any other text.
 */
CUDL_API cudl_status cudl_architecture_parse(const char *text, cudl_architecture *architecture);

/**
 * Fill `architecture` from a device's attributes, and from the table where no attribute tells.
 * Calls cuInit, and needs no context.
 */
CUDL_API cudl_status cudl_architecture_get_for_device(cudl_device device,
                                                      cudl_architecture *architecture);

CUDL_END_DECLS

#endif
