/** @file
 * The limits of each GPU architecture, from compute capability 1.0 on.
 *
 * Every call is thread-safe. Only cudl_architecture_get_for_device() uses the driver.
 */
#ifndef CUDL_ARCHITECTURE_H
#define CUDL_ARCHITECTURE_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** What an architecture's `flags` may hold. */
enum {
    /** cudl has no row for this capability, so limits are the nearest earlier row's. */
    CUDL_ARCHITECTURE_ESTIMATED = 1 << 0,
    /** Registers are allocated to a whole block, not to each warp. */
    CUDL_ARCHITECTURE_BLOCK_REGISTERS = 1 << 1,
    /** A kernel may ask for a percentage of shared memory. */
    CUDL_ARCHITECTURE_CARVEOUT = 1 << 2,
    /** Barriers can run out before the other resources do. */
    CUDL_ARCHITECTURE_BARRIERS_LIMIT = 1 << 3,
    /** Caching global loads in L1 confines a block to half an SM. */
    CUDL_ARCHITECTURE_PARTITIONED_CACHING = 1 << 4,
};

/**
 * One streaming multiprocessor (SM) of an architecture. Shared memory is in bytes.
 *
 * Set `size` and have a call below fill the rest. You may then change limits, to set `sm_count` or
 * to model another chip. Strings are static.
 */
typedef struct cudl_architecture {
    size_t size;         /**< sizeof(cudl_architecture). */
    const char *name;    /**< The family, such as "Hopper". */
    const char *card;    /**< The listed card that cudl_architecture_parse() got, or NULL. */
    const char *sources; /**< Tags of the row's sources; the manual has the key. */
    int major;           /**< The compute capability: 8 for 8.6. */
    int minor;           /**< 6 for 8.6. */
    int suffix;          /**< 'a' or 'f' if parsed from a name such as sm_90a, else 0. */

    int sm_count;       /**< SMs on the device or card; 0 if only the capability is known. */
    int cores_per_sm;   /**< FP32 cores. */
    int resident_grids; /**< Kernels that the device can run at once. */

    unsigned flags; /**< CUDL_ARCHITECTURE_* bits. */

    int warps_per_sm;      /**< Warp slots. A warp has 32 threads. */
    int blocks_per_sm;     /**< The cap on resident blocks. */
    int threads_per_block; /**< The largest block. */

    int registers_per_sm;     /**< The size of the register file. */
    int registers_per_block;  /**< The most for one block. */
    int registers_per_thread; /**< The most for one thread. */
    int register_unit;        /**< The unit of allocation; a power of two. */
    int warp_granularity;     /**< Slices of the register file: 2 or 4. */

    int shared_per_sm;              /**< The largest pool outside oversized mode. */
    int shared_per_block;           /**< The most for a block that has not opted in. */
    int shared_per_block_optin;     /**< The most for one that has. */
    int shared_per_sm_oversized;    /**< The largest pool in oversized mode; 0 with no such mode. */
    int shared_per_block_oversized; /**< The most for a block in that mode. */
    int shared_reserved;            /**< What the system adds to each block. */
    int shared_unit;                /**< The unit of allocation; a power of two. */

    int barriers_per_sm;          /**< 0 where unknown. */
    int virtual_resources_per_sm; /**< 0 where there are none. */
    int portable_cluster_size;    /**< The largest cluster that needs no opt-in; 0 with none. */

    int carveout_count;        /**< How many of `carveouts_kib` are used. */
    int16_t carveouts_kib[16]; /**< The sizes that the pool can take, in KiB, rising. */
} cudl_architecture;

/**
 * Fill `architecture` for a compute capability, each part of which is at most 99.
 *
 * One that cudl lacks takes the nearest earlier row and CUDL_ARCHITECTURE_ESTIMATED, and is logged
 * as a warning the first time. Fails with CUDL_ERROR_INVALID_VALUE below 1.0.
 */
CUDL_API cudl_status cudl_architecture_get(int major, int minor, cudl_architecture *architecture);

/** Fill `architecture` with a row of the table, oldest first. CUDL_ERROR_NOT_FOUND past the end. */
CUDL_API cudl_status cudl_architecture_get_at(size_t index, cudl_architecture *architecture);

/** The number of rows in the table. */
CUDL_API size_t cudl_architecture_count(void);

/**
 * Like cudl_architecture_get(), from a name in any letter case: "9.0", "90", "sm_90", "sm_90a",
 * "compute_90", or a common card such as "H100" or "GeForce RTX 4090". A card also sets `card` and,
 * where all cards of that name agree, `sm_count`. Fails with CUDL_ERROR_INVALID_VALUE otherwise.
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
