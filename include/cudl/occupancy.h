/** @file
 * How many blocks of a kernel fit on an SM at once, what limits them, and what would fit more.
 *
 * Most calls take a cudl_architecture, which describes the GPU's streaming multiprocessor (SM), and
 * a cudl_kernel_needs, which describes the kernel. They calculate the answer, and need no GPU and
 * no driver. A NULL `needs` stands for a kernel that uses no registers and no shared memory. The
 * cudl_occupancy_query_*() calls ask the driver about a loaded kernel instead.
 *
 * Every call is thread-safe, allocates nothing, and keeps no pointer that you pass.
 */
#ifndef CUDL_OCCUPANCY_H
#define CUDL_OCCUPANCY_H

#include <cudl/architecture.h>
#include <cudl/context.h>

CUDL_BEGIN_DECLS

/**
 * Bits for cudl_kernel_needs::flags. A block gets at most 48 KiB of shared memory unless its kernel
 * opts in to more, by setting CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES.
 */
enum {
    /** The kernel opted in to all the shared memory that a block can have. */
    CUDL_NEEDS_OPTIN = 1 << 0,
    /** The kernel opted in, up to `max_dynamic_shared`. */
    CUDL_NEEDS_MAX_DYNAMIC_SHARED = 1 << 1,
    /** The `carveout` field holds a value. */
    CUDL_NEEDS_CARVEOUT = 1 << 2,
    /** The kernel opted in, and uses oversized shared memory on a GPU that has that mode. */
    CUDL_NEEDS_OVERSIZED = 1 << 3,
};

/**
 * Whether a kernel caches global loads in L1 on Maxwell and Pascal GPUs, where doing so confines
 * each block to one half of the SM. Other architectures ignore this setting.
 */
typedef enum cudl_partitioned_caching {
    CUDL_PARTITIONED_OFF = 0,    /**< No caching. */
    CUDL_PARTITIONED_ON = 1,     /**< Caching, unless no block would then fit. */
    CUDL_PARTITIONED_STRICT = 2, /**< Caching, even if no block then fits. */
} cudl_partitioned_caching;

/** What a kernel takes from an SM. Shared memory is in bytes for each block. */
typedef struct cudl_kernel_needs {
    size_t size;               /**< sizeof(cudl_kernel_needs). */
    size_t static_shared;      /**< Shared memory that the kernel declares. */
    size_t dynamic_shared;     /**< Shared memory that the launch asks for. */
    size_t max_dynamic_shared; /**< The opt-in limit, with CUDL_NEEDS_MAX_DYNAMIC_SHARED. */
    int registers;             /**< Registers for each thread. 0 leaves them uncounted. */
    int barriers;              /**< Named barriers for each block. 0 leaves them uncounted. */
    int max_block_size;        /**< The kernel's own limit, as from __launch_bounds__, or 0. */
    unsigned flags;            /**< CUDL_NEEDS_* bits. */
    int carveout;              /**< With CUDL_NEEDS_CARVEOUT: 0 to 100 percent, or -1 for none. */
    cudl_l1_preference cache_preference;          /**< Used if no carve-out is given. */
    cudl_partitioned_caching partitioned_caching; /**< The mode that the kernel asks for. */
    int virtual_resources;                        /**< NVIDIA's undocumented count; leave it 0. */
} cudl_kernel_needs;

/** The resources that bound the number of blocks. */
typedef enum cudl_bound {
    CUDL_BOUND_WARPS = 0,             /**< Warp slots. */
    CUDL_BOUND_REGISTERS = 1,         /**< The register file. */
    CUDL_BOUND_SHARED_MEMORY = 2,     /**< The SM's shared memory. */
    CUDL_BOUND_BLOCKS = 3,            /**< The cap on resident blocks. */
    CUDL_BOUND_BARRIERS = 4,          /**< Barriers. */
    CUDL_BOUND_VIRTUAL_RESOURCES = 5, /**< Virtual resources. */
} cudl_bound;

/** The bound from a resource that the kernel cannot run out of. */
enum {
    CUDL_UNBOUNDED = 0x7fffffff
};

/** Why a launch cannot run at all. If several reasons apply, the lowest value is reported. */
typedef enum cudl_obstacle {
    CUDL_OBSTACLE_NONE = 0,                 /**< The launch can run. */
    CUDL_OBSTACLE_BLOCK_SIZE = 1,           /**< Too many threads for the architecture. */
    CUDL_OBSTACLE_REGISTERS_PER_THREAD = 2, /**< Too many registers for a thread. */
    CUDL_OBSTACLE_REGISTERS_PER_BLOCK = 3,  /**< Too many registers for a block. */
    CUDL_OBSTACLE_PARTITIONED_CACHING = 4,  /**< The block does not fit in half an SM. */
    CUDL_OBSTACLE_KERNEL_BLOCK_SIZE = 5,    /**< More threads than `max_block_size`. */
    CUDL_OBSTACLE_SHARED_MEMORY = 6,        /**< Too much shared memory, even with opt-in. */
    CUDL_OBSTACLE_NO_OPTIN = 7,             /**< So much shared memory needs opt-in. */
    CUDL_OBSTACLE_MAX_DYNAMIC_SHARED = 8,   /**< More than `max_dynamic_shared`. */
    CUDL_OBSTACLE_BARRIERS = 9,             /**< More barriers than an SM has. */
    CUDL_OBSTACLE_VIRTUAL_RESOURCES = 10,   /**< More virtual resources than an SM has. */
} cudl_obstacle;

/** What is resident on one SM, and why. */
typedef struct cudl_occupancy {
    size_t size;            /**< sizeof(cudl_occupancy). */
    double percent;         /**< The share of warp slots in use, from 0 to 100. */
    int blocks;             /**< Active blocks: the least of `bounds`. */
    int warps;              /**< Active warps. */
    int threads;            /**< Active threads: blocks times the block size. */
    unsigned limiters;      /**< Has the bit 1 << CUDL_BOUND_X if that bound equals `blocks`. */
    int bounds[8];          /**< The blocks that each CUDL_BOUND_* allows, or CUDL_UNBOUNDED. */
    cudl_obstacle obstacle; /**< Not NONE exactly when `blocks` is 0. */
    bool estimated;         /**< Whether the architecture is an estimate. */
    bool reserved[3];       /**< Zero. */
    cudl_partitioned_caching partitioned_caching; /**< The mode that took effect. */
    int block_registers; /**< Registers allocated to a block; 0 if `blocks` is. */
    int block_shared;    /**< Shared bytes of a block, with the system's; 0 if `blocks` is. */
    int shared_pool;     /**< Shared bytes that the SM is configured with; 0 if `blocks` is. */
} cudl_occupancy;

/**
 * Work out the occupancy at a block size.
 *
 * A launch that cannot run succeeds, with no blocks and an obstacle. A block size below 1, or a
 * field out of its range, fails with CUDL_ERROR_INVALID_VALUE.
 */
CUDL_API cudl_status cudl_occupancy_calculate(const cudl_architecture *architecture,
                                              const cudl_kernel_needs *needs, int block_size,
                                              cudl_occupancy *occupancy);

/** Count the active blocks on one SM. Quicker than cudl_occupancy_calculate(), which explains. */
CUDL_API cudl_status cudl_occupancy_blocks(const cudl_architecture *architecture,
                                           const cudl_kernel_needs *needs, int block_size,
                                           int *blocks);

/** Count the active blocks on the whole device. Fails if the architecture's `sm_count` is 0. */
CUDL_API cudl_status cudl_occupancy_resident_blocks(const cudl_architecture *architecture,
                                                    const cudl_kernel_needs *needs, int block_size,
                                                    int *blocks);

/** Describe an obstacle in a lower-case phrase. The string is static. */
CUDL_API const char *cudl_occupancy_obstacle_description(cudl_obstacle obstacle);

/**
 * Predefined lists of block sizes for a search, from 32 to the largest size that the kernel allows.
 * The order of a list decides between sizes that keep equally many threads resident.
 */
typedef enum cudl_block_sizes {
    /** As the driver searches: the largest size, then each multiple of 32. The largest tie wins. */
    CUDL_BLOCK_SIZES_DEFAULT = 0,
    CUDL_BLOCK_SIZES_WARPS_UP = 1,    /**< 32, 64, 96... so the largest tie wins. */
    CUDL_BLOCK_SIZES_WARPS_DOWN = 2,  /**< ...96, 64, 32, so the smallest tie wins. */
    CUDL_BLOCK_SIZES_POWERS_UP = 3,   /**< 32, 64, 128... so the largest tie wins. */
    CUDL_BLOCK_SIZES_POWERS_DOWN = 4, /**< ...128, 64, 32, so the smallest tie wins. */
} cudl_block_sizes;

/**
 * Options for cudl_occupancy_best_block_size(). The two callbacks are for kernels whose needs
 * depend on the block size. They run on the calling thread, and are not called for every size.
 */
typedef struct cudl_block_search {
    size_t size;      /**< sizeof(cudl_block_search). */
    const int *sizes; /**< Your own candidates, of which the last tie wins, or NULL. */
    size_t count;     /**< The length of `sizes`. */
    /** Returns the registers for each thread, in place of the kernel's `registers`; or NULL. */
    int (*registers)(int block_size, void *user);
    /** Returns the bytes for each block, in place of the kernel's `dynamic_shared`; or NULL. */
    size_t (*dynamic_shared)(int block_size, void *user);
    void *user;                  /**< Passed to both callbacks. */
    cudl_block_sizes candidates; /**< The predefined list, used if `sizes` is NULL. */
    int max_block_size;          /**< Skip larger sizes; 0 for no limit. */
} cudl_block_search;

/** The outcome of a search. Every figure is 0 if no candidate fits. */
typedef struct cudl_block_choice {
    size_t size;       /**< sizeof(cudl_block_choice). */
    bool estimated;    /**< Whether the architecture is an estimate. */
    bool reserved[3];  /**< Zero. */
    int block_size;    /**< The size that keeps the most threads resident. */
    int blocks;        /**< Active blocks on one SM at that size. */
    int min_grid_size; /**< The smallest grid that fills the device; 0 if `sm_count` is. */
} cudl_block_choice;

/** Find the block size that keeps the most threads resident. `search` may be NULL. */
CUDL_API cudl_status cudl_occupancy_best_block_size(const cudl_architecture *architecture,
                                                    const cudl_kernel_needs *needs,
                                                    const cudl_block_search *search,
                                                    cudl_block_choice *choice);

/**
 * Find the most dynamic shared memory that each block can have while `blocks` blocks still fit on
 * an SM. The kernel's `dynamic_shared` is ignored. Fails with CUDL_ERROR_INVALID_VALUE if that many
 * blocks do not fit even with no dynamic shared memory.
 */
CUDL_API cudl_status cudl_occupancy_max_dynamic_shared(const cudl_architecture *architecture,
                                                       const cudl_kernel_needs *needs,
                                                       int block_size, int blocks, size_t *bytes);

/**
 * Find the most registers that each thread can have while `blocks` blocks still fit on an SM. The
 * kernel's `registers` is ignored. Fails with CUDL_ERROR_INVALID_VALUE if that many blocks do not
 * fit even with one register for each thread.
 */
CUDL_API cudl_status cudl_occupancy_max_registers(const cudl_architecture *architecture,
                                                  const cudl_kernel_needs *needs, int block_size,
                                                  int blocks, int *registers);

/** The kind of change that cudl_occupancy_advise() looks for. */
typedef enum cudl_occupancy_change {
    CUDL_CHANGE_REGISTERS = 1,     /**< Use fewer registers. */
    CUDL_CHANGE_SHARED_MEMORY = 2, /**< Use less shared memory, dynamic first. */
    CUDL_CHANGE_BLOCK_SIZE = 3,    /**< Use another multiple of 32 threads. */
    /** Use less of both, for when both limit and so neither helps alone. */
    CUDL_CHANGE_REGISTERS_AND_SHARED_MEMORY = 4,
} cudl_occupancy_change;

/** A launch with higher occupancy. Every figure is 0 if no such change helps. */
typedef struct cudl_occupancy_advice {
    size_t size;           /**< sizeof(cudl_occupancy_advice). */
    double percent;        /**< The occupancy after the change. */
    size_t static_shared;  /**< Static shared memory after the change. */
    size_t dynamic_shared; /**< Dynamic shared memory after the change. */
    int registers;         /**< Registers for each thread after the change. */
    int block_size;        /**< The block size after the change. */
    int blocks;            /**< Active blocks after the change. */
    int warps;             /**< Active warps after the change. */
} cudl_occupancy_advice;

/** Find the smallest change of one kind that makes more warps active. */
CUDL_API cudl_status cudl_occupancy_advise(const cudl_architecture *architecture,
                                           const cudl_kernel_needs *needs, int block_size,
                                           cudl_occupancy_change change,
                                           cudl_occupancy_advice *advice);

/** The clusters that a device runs at once. */
typedef struct cudl_cluster_occupancy {
    size_t size;      /**< sizeof(cudl_cluster_occupancy). */
    bool portable;    /**< False if a kernel must opt in to so large a cluster. */
    bool estimated;   /**< Whether the groups were assumed, or the architecture is an estimate. */
    bool reserved[2]; /**< Zero. */
    int clusters;     /**< Active clusters; 0 if no group has an SM for each block. */
    int sm_count;     /**< The SMs in all groups. */
    int blocks;       /**< Active blocks, in all clusters together. */
} cudl_cluster_occupancy;

/**
 * Count the active clusters of `cluster_size` blocks, where `blocks_per_sm` blocks fit on an SM.
 *
 * A cluster runs inside one group of SMs (a GPC), and `groups` holds the number of SMs in each.
 * No attribute reports those numbers. With NULL, cudl assumes groups that add up to `sm_count`, or
 * to the SMs of the architecture's best-known card, and marks the result as estimated. For a GPU
 * that is present, cudl_occupancy_query_clusters() is exact.
 *
 * Fails with CUDL_ERROR_NOT_SUPPORTED on an architecture with no clusters.
 */
CUDL_API cudl_status cudl_occupancy_clusters(const cudl_architecture *architecture,
                                             int blocks_per_sm, int cluster_size, const int *groups,
                                             size_t group_count, cudl_cluster_occupancy *occupancy);

/**
 * Read a loaded kernel's needs from the driver. Set `dynamic_shared` afterwards, since a launch
 * chooses that. The function's context must be current, as for every cudl_occupancy_query_*() call.
 *
 * No attribute reports `barriers` or the function's own `cache_preference`, so they are inferred
 * from the driver's occupancy answers. They are values that give the same occupancy as the true
 * ones: `barriers` is 0, for example, if the kernel's barriers never limit it.
 */
CUDL_API cudl_status cudl_occupancy_query_needs(cudl_function function, cudl_kernel_needs *needs);

/** How the driver is to count blocks. Mirrors CUoccupancy_flags. */
enum {
    CUDL_OCCUPANCY_DEFAULT = 0,                  /**< Count blocks as a launch would place them. */
    CUDL_OCCUPANCY_DISABLE_CACHING_OVERRIDE = 1, /**< Count as with CUDL_PARTITIONED_STRICT. */
};

/** Ask the driver for the active blocks on one SM. `flags` is 0 or CUDL_OCCUPANCY_* bits. */
CUDL_API cudl_status cudl_occupancy_query_blocks(cudl_function function, int block_size,
                                                 size_t dynamic_shared, unsigned flags,
                                                 int *blocks);

/** Ask the driver for the active blocks on the whole device. */
CUDL_API cudl_status cudl_occupancy_query_resident_blocks(cudl_function function, int block_size,
                                                          size_t dynamic_shared, int *blocks);

/**
 * Ask the driver for the best block size up to `max_block_size`, which is 0 for no limit. If the
 * callback `shared_for_block` is not NULL, it takes the place of `dynamic_shared`.
 */
CUDL_API cudl_status cudl_occupancy_query_block_size(cudl_function function, size_t dynamic_shared,
                                                     cudl_shared_memory_fn shared_for_block,
                                                     int max_block_size, cudl_block_choice *choice);

/** Ask the driver for the active clusters of `cluster` blocks each. Needs CUDA 11.8. */
CUDL_API cudl_status cudl_occupancy_query_clusters(cudl_function function, int block_size,
                                                   size_t dynamic_shared, cudl_dim3 cluster,
                                                   int *clusters);

/** Ask the driver for the most blocks that a cluster of this kernel can have. Needs CUDA 11.8. */
CUDL_API cudl_status cudl_occupancy_query_cluster_size(cudl_function function, int block_size,
                                                       size_t dynamic_shared, int *cluster_size);

CUDL_END_DECLS

#endif
