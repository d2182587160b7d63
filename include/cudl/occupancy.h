/** @file
 * How many blocks of a kernel fit on an SM at once, what limits them, and what would fit more.
 *
 * Every call is thread-safe, allocates nothing and keeps no pointer. Only the
 * cudl_occupancy_query_*() calls use the driver. A NULL `needs` is a kernel that needs nothing.
 */
#ifndef CUDL_OCCUPANCY_H
#define CUDL_OCCUPANCY_H

#include <cudl/architecture.h>
#include <cudl/context.h>

CUDL_BEGIN_DECLS

/** What a kernel's `flags` may hold. */
enum {
    /** The kernel opted in to all the shared memory that a block can have. */
    CUDL_NEEDS_OPTIN = 1 << 0,
    /** The kernel opted in, up to `max_dynamic_shared`. */
    CUDL_NEEDS_MAX_DYNAMIC_SHARED = 1 << 1,
    /** `carveout` is set. */
    CUDL_NEEDS_CARVEOUT = 1 << 2,
    /** The kernel opted in, and runs in oversized mode where there is one. */
    CUDL_NEEDS_OVERSIZED = 1 << 3,
};

/** Whether global loads are cached in L1, on architectures where that halves the SM. */
typedef enum cudl_partitioned_caching {
    CUDL_PARTITIONED_OFF = 0,    /**< They are not. */
    CUDL_PARTITIONED_ON = 1,     /**< They are, unless no block would then fit. */
    CUDL_PARTITIONED_STRICT = 2, /**< They are, even if no block fits. */
} cudl_partitioned_caching;

/** What a kernel takes from an SM. Shared memory is in bytes for each block. */
typedef struct cudl_kernel_needs {
    size_t size;               /**< sizeof(cudl_kernel_needs). */
    size_t static_shared;      /**< Declared in the kernel. */
    size_t dynamic_shared;     /**< Asked for at launch. */
    size_t max_dynamic_shared; /**< Read only with CUDL_NEEDS_MAX_DYNAMIC_SHARED. */
    int registers;             /**< For each thread. 0 sets no bound. */
    int barriers;              /**< For each block. 0 sets no bound. */
    int max_block_size;        /**< The kernel's own limit, as from __launch_bounds__, or 0. */
    unsigned flags;            /**< CUDL_NEEDS_* bits. */
    int carveout;              /**< With CUDL_NEEDS_CARVEOUT: 0 to 100 percent, or -1 for none. */
    cudl_l1_preference cache_preference;          /**< A carve-out overrides it. */
    cudl_partitioned_caching partitioned_caching; /**< The mode asked for. */
    int virtual_resources;                        /**< NVIDIA's undocumented count; leave it 0. */
} cudl_kernel_needs;

/** The resources that bound the number of blocks. */
typedef enum cudl_bound {
    CUDL_BOUND_WARPS = 0,             /**< Warp slots. */
    CUDL_BOUND_REGISTERS = 1,         /**< The register file. */
    CUDL_BOUND_SHARED_MEMORY = 2,     /**< The shared-memory pool. */
    CUDL_BOUND_BLOCKS = 3,            /**< The cap on resident blocks. */
    CUDL_BOUND_BARRIERS = 4,          /**< Barriers. */
    CUDL_BOUND_VIRTUAL_RESOURCES = 5, /**< Virtual resources. */
} cudl_bound;

/** The bound from a resource that the kernel cannot run out of. */
enum {
    CUDL_UNBOUNDED = 0x7fffffff
};

/** Why a launch cannot run at all. Where several hold, the first is given. */
typedef enum cudl_obstacle {
    CUDL_OBSTACLE_NONE = 0,                 /**< It can run. */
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
    int block_shared;    /**< Bytes allocated to a block, reserved ones too; 0 likewise. */
    int shared_pool;     /**< Bytes of shared memory that the SM is set up with; 0 likewise. */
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

/** The active blocks on one SM alone, which is quicker than cudl_occupancy_calculate(). */
CUDL_API cudl_status cudl_occupancy_blocks(const cudl_architecture *architecture,
                                           const cudl_kernel_needs *needs, int block_size,
                                           int *blocks);

/** The active blocks on the whole device. Fails if the architecture's `sm_count` is 0. */
CUDL_API cudl_status cudl_occupancy_resident_blocks(const cudl_architecture *architecture,
                                                    const cudl_kernel_needs *needs, int block_size,
                                                    int *blocks);

/** An obstacle as a static, lower-case phrase. */
CUDL_API const char *cudl_occupancy_obstacle_description(cudl_obstacle obstacle);

/** Ready lists of block sizes. Each runs between 32 and the largest size allowed. */
typedef enum cudl_block_sizes {
    /** As the driver searches: the largest size, then each multiple of 32. The largest tie wins. */
    CUDL_BLOCK_SIZES_DEFAULT = 0,
    CUDL_BLOCK_SIZES_WARPS_UP = 1,    /**< 32, 64, 96... so the largest tie wins. */
    CUDL_BLOCK_SIZES_WARPS_DOWN = 2,  /**< ...96, 64, 32, so the smallest tie wins. */
    CUDL_BLOCK_SIZES_POWERS_UP = 3,   /**< 32, 64, 128... so the largest tie wins. */
    CUDL_BLOCK_SIZES_POWERS_DOWN = 4, /**< ...128, 64, 32, so the smallest tie wins. */
} cudl_block_sizes;

/** How to search for a block size. The functions run on this thread, for some or all sizes. */
typedef struct cudl_block_search {
    size_t size;      /**< sizeof(cudl_block_search). */
    const int *sizes; /**< Your own candidates, of which the last tie wins, or NULL. */
    size_t count;     /**< The length of `sizes`. */
    /** Gives the registers for each thread, in place of the kernel's `registers`; or NULL. */
    int (*registers)(int block_size, void *user);
    /** Gives the bytes for each block, in place of the kernel's `dynamic_shared`; or NULL. */
    size_t (*dynamic_shared)(int block_size, void *user);
    void *user;                  /**< Passed to both functions. */
    cudl_block_sizes candidates; /**< The ready list, used if `sizes` is NULL. */
    int max_block_size;          /**< Pass over larger sizes; 0 for no limit. */
} cudl_block_search;

/** The outcome of a search. All is 0 if no candidate fits. */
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
 * The most dynamic shared memory up to which `blocks` blocks fit on an SM. The kernel's
 * `dynamic_shared` is ignored. Fails with CUDL_ERROR_INVALID_VALUE if they do not fit with none.
 */
CUDL_API cudl_status cudl_occupancy_max_dynamic_shared(const cudl_architecture *architecture,
                                                       const cudl_kernel_needs *needs,
                                                       int block_size, int blocks, size_t *bytes);

/**
 * The most registers for each thread at which `blocks` blocks fit on an SM. The kernel's
 * `registers` is ignored. Fails with CUDL_ERROR_INVALID_VALUE if they do not fit with one.
 */
CUDL_API cudl_status cudl_occupancy_max_registers(const cudl_architecture *architecture,
                                                  const cudl_kernel_needs *needs, int block_size,
                                                  int blocks, int *registers);

/** What advice may change. */
typedef enum cudl_occupancy_change {
    CUDL_CHANGE_REGISTERS = 1,     /**< Use fewer registers. */
    CUDL_CHANGE_SHARED_MEMORY = 2, /**< Use less shared memory, dynamic first. */
    CUDL_CHANGE_BLOCK_SIZE = 3,    /**< Use another multiple of 32 threads. */
    /** Use less of both, for when both limit and so neither helps alone. */
    CUDL_CHANGE_REGISTERS_AND_SHARED_MEMORY = 4,
} cudl_occupancy_change;

/** A launch with higher occupancy. All is 0 if there is none. */
typedef struct cudl_occupancy_advice {
    size_t size;           /**< sizeof(cudl_occupancy_advice). */
    double percent;        /**< The occupancy after the change. */
    size_t static_shared;  /**< The static bytes after it. */
    size_t dynamic_shared; /**< The dynamic bytes after it. */
    int registers;         /**< The registers for each thread after it. */
    int block_size;        /**< The block size after it. */
    int blocks;            /**< Active blocks after it. */
    int warps;             /**< Active warps after it. */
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
 * A cluster runs inside one group of SMs, and `groups` holds the size of each. No attribute reports
 * them, so with NULL cudl assumes some: from `sm_count`, or else from the best-known card up to
 * that capability. Fails with CUDL_ERROR_NOT_SUPPORTED on an architecture with no clusters.
 */
CUDL_API cudl_status cudl_occupancy_clusters(const cudl_architecture *architecture,
                                             int blocks_per_sm, int cluster_size, const int *groups,
                                             size_t group_count, cudl_cluster_occupancy *occupancy);

/**
 * Read a kernel's needs from the driver, all but `dynamic_shared`. Like each query below, it needs
 * the function's context to be current.
 *
 * No attribute counts barriers, so `barriers` is inferred from the driver's own answer, and is 0
 * where they limit nothing. `cache_preference` is the context's. A function's own cannot be read,
 * so if you set one, put it and `barriers` in yourself.
 */
CUDL_API cudl_status cudl_occupancy_query_needs(cudl_function function, cudl_kernel_needs *needs);

/** How the driver is to count blocks. Mirrors CUoccupancy_flags. */
enum {
    CUDL_OCCUPANCY_DEFAULT = 0,                  /**< As it would launch them. */
    CUDL_OCCUPANCY_DISABLE_CACHING_OVERRIDE = 1, /**< As with CUDL_PARTITIONED_STRICT. */
};

/** The driver's count of active blocks on one SM. `flags` is 0 or CUDL_OCCUPANCY_* bits. */
CUDL_API cudl_status cudl_occupancy_query_blocks(cudl_function function, int block_size,
                                                 size_t dynamic_shared, unsigned flags,
                                                 int *blocks);

/** The driver's count of active blocks on the whole device. */
CUDL_API cudl_status cudl_occupancy_query_resident_blocks(cudl_function function, int block_size,
                                                          size_t dynamic_shared, int *blocks);

/**
 * The driver's best block size up to `max_block_size`, which is 0 for no limit. `shared_for_block`,
 * unless NULL, takes the place of `dynamic_shared`.
 */
CUDL_API cudl_status cudl_occupancy_query_block_size(cudl_function function, size_t dynamic_shared,
                                                     cudl_shared_memory_fn shared_for_block,
                                                     int max_block_size, cudl_block_choice *choice);

/** The driver's count of active clusters, whose shape in blocks is `cluster`. Needs CUDA 11.8. */
CUDL_API cudl_status cudl_occupancy_query_clusters(cudl_function function, int block_size,
                                                   size_t dynamic_shared, cudl_dim3 cluster,
                                                   int *clusters);

/** The most blocks in a cluster that the driver would launch. Needs CUDA 11.8. */
CUDL_API cudl_status cudl_occupancy_query_cluster_size(cudl_function function, int block_size,
                                                       size_t dynamic_shared, int *cluster_size);

CUDL_END_DECLS

#endif
