/** @file
 * Finding GPUs, and asking what they can do.
 *
 * A device is an ordinal, from 0 to one less than the number of devices. Every call here is
 * thread-safe, needs no context, and initialises the driver on first use.
 */
#ifndef CUDL_DEVICE_H
#define CUDL_DEVICE_H

#include <cudl/device_attributes.h>
#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** A device's universally unique identifier. Layout of CUuuid. */
typedef struct cudl_uuid {
    unsigned char bytes[16]; /* bytes */
} cudl_uuid;

/**
 * A capability that some drivers or devices lack. A set of features is a uint64_t of these bits.
 */
typedef enum cudl_feature {
    CUDL_FEATURE_MANAGED_MEMORY = 1 << 0,     /**< cudl_memory_allocate_managed(). */
    CUDL_FEATURE_MANAGED_PREFETCH = 1 << 1,   /**< cudl_memory_prefetch() to this device. */
    CUDL_FEATURE_HOST_REGISTER = 1 << 2,      /**< cudl_host_register(). */
    CUDL_FEATURE_MEMORY_POOLS = 1 << 3,       /**< <cudl/memory_pool.h>. CUDA 11.2. */
    CUDL_FEATURE_VIRTUAL_MEMORY = 1 << 4,     /**< <cudl/virtual_memory.h>. */
    CUDL_FEATURE_STREAM_PRIORITIES = 1 << 5,  /**< Priorities other than 0. */
    CUDL_FEATURE_STREAM_VALUES_32 = 1 << 6,   /**< Waiting for and writing 32-bit values. */
    CUDL_FEATURE_STREAM_VALUES_64 = 1 << 7,   /**< Waiting for and writing 64-bit values. */
    CUDL_FEATURE_COOPERATIVE_LAUNCH = 1 << 8, /**< CUDL_LAUNCH_COOPERATIVE. */
    CUDL_FEATURE_CLUSTER_LAUNCH = 1 << 9,     /**< Clusters of blocks. CUDA 11.8. */
} cudl_feature;

/**
 * A device's properties, with the same layout on every driver. A field whose description is a
 * question is 0 or 1. A feature that the driver predates is 0.
 */
typedef struct cudl_device_properties {
    size_t size;                    /**< Set to sizeof(cudl_device_properties) before the call. */
    char name[256];                 /**< Such as "NVIDIA H100". */
    cudl_uuid uuid;                 /**< Zero for a MIG instance before CUDA 11.4. */
    size_t total_memory;            /**< Bytes of device memory. */
    size_t constant_memory;         /**< Bytes of constant memory. */
    size_t shared_memory_per_block; /**< Bytes, without opting in. */
    size_t shared_memory_per_block_optin;    /**< Bytes, for a kernel that opts in. */
    size_t shared_memory_per_multiprocessor; /**< Bytes. */
    size_t reserved_shared_memory_per_block; /**< Bytes that the driver takes. */
    size_t l2_cache_size;                    /**< Bytes. */
    size_t max_persisting_l2_cache_size;     /**< Bytes. */
    size_t max_pitch;                        /**< The longest row of a copy, in bytes. */
    size_t texture_alignment;                /**< Bytes, for a texture's address. */
    size_t texture_pitch_alignment;          /**< Bytes, for a texture's pitch. */
    size_t surface_alignment;                /**< Bytes, for a surface's address. */
    int major;                               /**< The 9 of compute capability 9.0. */
    int minor;                               /**< The 0 of compute capability 9.0. */
    int multiprocessor_count;                /**< SMs. */
    int warp_size;                           /**< Threads. */
    int max_threads_per_block;               /**< Over all three axes. */
    int max_threads_per_multiprocessor;      /**< Resident at once. */
    int max_blocks_per_multiprocessor;       /**< Resident at once. */
    int registers_per_block;                 /**< 32-bit registers. */
    int registers_per_multiprocessor;        /**< 32-bit registers. */
    int max_block[3];                        /**< Threads along x, y and z. */
    int max_grid[3];                         /**< Blocks along x, y and z. */
    int max_texture_1d;                      /**< Elements. */
    int max_texture_2d[2];                   /**< Width and height. */
    int max_texture_3d[3];                   /**< Width, height and depth. */
    int clock_khz;                           /**< The SMs' peak clock. */
    int memory_clock_khz;                    /**< The memory's peak clock. */
    int memory_bus_width;                    /**< Bits. */
    int async_engine_count;                  /**< Copies that can run beside a kernel. */
    int single_to_double_ratio;              /**< How much faster float is than double. */
    cudl_compute_mode compute_mode;          /**< Who may make contexts. */
    int pci_domain;                          /**< The domain of the PCI address. */
    int pci_bus;                             /**< The bus of the PCI address. */
    int pci_device;                          /**< The device number of the PCI address. */
    int multi_gpu_board;                     /**< Does the device share a board with others? */
    int multi_gpu_board_group;               /**< Equal for devices on one board. */
    int integrated;                          /**< Does the device use the host's memory? */
    int ecc_enabled;                         /**< Are memory errors corrected? */
    int tcc_driver;                          /**< Is Windows' TCC driver in use? */
    int kernel_timeout;                      /**< Are long kernels stopped? */
    int concurrent_kernels;                  /**< Can kernels run side by side? */
    int compute_preemption;                  /**< Can a kernel be interrupted? */
    int stream_priorities;                   /**< Do streams have priorities? */
    int global_l1_cache;                     /**< Can L1 hold global memory? */
    int local_l1_cache;                      /**< Can L1 hold local memory? */
    int unified_addressing;                  /**< Do host and device share an address space? */
    int can_map_host_memory;                 /**< Can kernels reach pinned memory? */
    int managed_memory;                      /**< Is there managed memory? */
    int concurrent_managed_access; /**< May host and kernels use managed memory at once? */
    int pageable_memory_access;    /**< Can kernels reach any host memory? */
    int host_native_atomics;       /**< Are atomics atomic against the host? */
    int cooperative_launch;        /**< Are cooperative launches supported? */
    int cluster_launch;            /**< Are clusters of blocks supported? */
    int memory_pools;              /**< Is stream-ordered allocation supported? */
    int virtual_memory;            /**< Is virtual memory management supported? */
    int reserved;                  /**< Zero. */
} cudl_device_properties;

/** What cudl_device_choose() looks for. A zero field asks for nothing. */
typedef struct cudl_device_requirements {
    size_t size;              /**< sizeof(cudl_device_requirements). */
    const char *name;         /**< A part of the name, in either letter case. */
    uint64_t features;        /**< cudl_feature bits that must all be available. */
    size_t min_memory;        /**< Bytes of device memory. */
    size_t min_shared_memory; /**< Bytes for a block, opting in. */
    int min_capability;       /**< Major * 10 + minor, so 86 is 8.6. */
    int min_multiprocessors;  /**< SMs. */
} cudl_device_requirements;

/** Count the devices. With no driver or no GPU, sets 0 and fails with CUDL_ERROR_NO_DEVICE. */
CUDL_API cudl_status cudl_device_count(int *count);

/** Write a device's name into `capacity` bytes, truncated if need be. 256 bytes hold any name. */
CUDL_API cudl_status cudl_device_get_name(cudl_device device, size_t capacity, char *name);

/** Get a device's UUID. For a MIG instance this needs CUDA 11.4. */
CUDL_API cudl_status cudl_device_get_uuid(cudl_device device, cudl_uuid *uuid);

/**
 * Get one attribute of a device.
 *
 * If the driver predates the attribute, the call returns the value that is true for such a driver
 * where there is one, such as 0 for a feature that came with the attribute. Otherwise it fails with
 * CUDL_ERROR_INVALID_VALUE, and the message names the CUDA version needed.
 */
CUDL_API cudl_status cudl_device_get_attribute(cudl_device device, cudl_device_attribute attribute,
                                               int *value);

/** Get all properties of a device. The clock rates are slow to read, so keep the result. */
CUDL_API cudl_status cudl_device_get_properties(cudl_device device,
                                                cudl_device_properties *properties);

/** Get the features that the driver's version, its exports and the device all allow. */
CUDL_API cudl_status cudl_device_get_features(cudl_device device, uint64_t *features);

/** Fail with CUDL_ERROR_NOT_SUPPORTED, and say why, unless all of `features` are available. */
CUDL_API cudl_status cudl_device_require_features(cudl_device device, uint64_t features);

/**
 * Choose a device that meets `requirements` (NULL for none) and allows contexts. The highest
 * compute capability wins, then the most SMs times clock rate, then the lowest ordinal.
 *
 * If no device qualifies, sets -1 and fails with CUDL_ERROR_NO_DEVICE. The message says what each
 * device lacks.
 */
CUDL_API cudl_status cudl_device_choose(const cudl_device_requirements *requirements,
                                        cudl_device *device);

/** Find the device at a PCI address such as "0000:3b:00.0". Sets -1 on failure. */
CUDL_API cudl_status cudl_device_find_by_pci(const char *address, cudl_device *device);

/** Whether contexts on `device` can be given access to the memory of `peer`. */
CUDL_API cudl_status cudl_device_can_access_peer(cudl_device device, cudl_device peer,
                                                 bool *possible);

/** Get an attribute of the link from `device` to another device. */
CUDL_API cudl_status cudl_device_get_peer_attribute(cudl_device device, cudl_device peer,
                                                    cudl_peer_attribute attribute, int *value);

CUDL_END_DECLS

#endif
