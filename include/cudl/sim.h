/** @file
 * Controls the simulated driver from a test: kernel bodies, failures, counts and queued work.
 *
 * Nothing here is in libcudl. The simulated libcuda.so.1 exports it, and a real one does not:
 *
 *     cudl_sim_control_fn control = (cudl_sim_control_fn)dlsym(driver, "cudl_sim_control");
 *     const cudl_sim *sim = control ? control() : NULL;
 *
 * Every call is thread-safe, works before cuInit and inside a kernel's body, and is not counted as
 * a driver call. A `symbol` is a base name such as "cuMemAlloc", which stands for all its versions
 * and `_ptsz` variants, or the exact name of one export, such as "cuMemAlloc_v2".
 */
#ifndef CUDL_SIM_H
#define CUDL_SIM_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** One launch, as a kernel's body sees it. Valid until the body returns. */
typedef struct cudl_sim_launch {
    size_t size;            /**< The size of this struct, which grows at its end. */
    const char *name;       /**< The kernel's name. */
    cudl_stream stream;     /**< The stream's handle. */
    cudl_device device;     /**< The device that it runs on. */
    cudl_dim3 grid;         /**< In blocks. */
    cudl_dim3 block;        /**< In threads. */
    cudl_dim3 cluster;      /**< In blocks; zeros without clusters. */
    unsigned shared_bytes;  /**< Dynamic shared memory. */
    int cooperative;        /**< 1 for a cooperative launch. */
    size_t argument_count;  /**< How many parameters the kernel declares. */
    void *const *arguments; /**< A pointer to each one's value, however they were passed. */
    /**
     * Returns a host pointer to `bytes` of device memory at `address`. If no live allocation holds
     * the whole range, returns NULL, and the launch fails with CUDL_ERROR_ILLEGAL_ADDRESS.
     */
    void *(*memory)(cudl_device_ptr address, size_t bytes);
} cudl_sim_launch;

/**
 * Stands in for a kernel. It runs once for the whole grid, in stream order, on any thread, while
 * all other driver calls wait. It must return, and must not call the driver. A result other than
 * CUDL_SUCCESS becomes a sticky error: every later call in that context returns it.
 */
typedef cudl_status (*cudl_sim_kernel_fn)(const cudl_sim_launch *launch, void *user);

/** What cudl_sim::count can count. The first group is of live objects that the program made. */
typedef enum cudl_sim_counter {
    CUDL_SIM_OBJECTS,          /**< All of the live objects below, added up. */
    CUDL_SIM_CONTEXTS,         /**< Created and green contexts, and active primary ones. */
    CUDL_SIM_ALLOCATIONS,      /**< Device, pitched, managed, pooled and physical memory. */
    CUDL_SIM_HOST_ALLOCATIONS, /**< Pinned and registered memory. */
    CUDL_SIM_MAPPINGS,         /**< Address reservations, mappings and opened IPC memory. */
    CUDL_SIM_POOLS,            /**< Memory pools, other than the default ones. */
    CUDL_SIM_STREAMS,          /**< Streams, other than the default ones. */
    CUDL_SIM_EVENTS,           /**< Events. */
    CUDL_SIM_MODULES,          /**< Modules and libraries. */
    CUDL_SIM_LINKERS,          /**< Link states. */
    CUDL_SIM_GRAPHS,           /**< Graphs. */
    CUDL_SIM_GRAPH_EXECS,      /**< Instantiated graphs. */
    CUDL_SIM_ARRAYS,           /**< Arrays and mipmapped arrays. */
    CUDL_SIM_TEXTURES,         /**< Texture and surface objects. */

    CUDL_SIM_DEVICE_BYTES = 64, /**< Bytes in use on all devices. */
    CUDL_SIM_PRIMARY_RETAINS,   /**< Retains of primary contexts that are not yet released. */
    CUDL_SIM_PENDING,           /**< Operations that wait on a stream. */
    CUDL_SIM_PROFILING,         /**< Contexts between cuProfilerStart and cuProfilerStop. */

    CUDL_SIM_LAUNCHES = 128, /**< Kernels run so far. The counts from here on only grow. */
    CUDL_SIM_UPLOADS,        /**< Copies run from the host to a device. */
    CUDL_SIM_DOWNLOADS,      /**< Copies run from a device to the host. */
    CUDL_SIM_BLOCKED_CALLS,  /**< Times that a call had to wait for pending work. */
    CUDL_SIM_INJECTED,       /**< Calls that were made to fail. */
    CUDL_SIM_FREED_IN_USE,   /**< Frees of memory or a module that pending work names. */
    CUDL_SIM_BAD_ACCESSES,   /**< Operations that ran on freed memory, or outside any. */
} cudl_sim_counter;

/** What makes queued work run. In every mode, only the work that is needed runs. */
typedef enum cudl_sim_progress {
    CUDL_SIM_RUN,    /**< Queries and waits run work; host functions start unasked. Default. */
    CUDL_SIM_HOLD,   /**< Waits and cudl_sim::step run work. A query returns "not ready". */
    CUDL_SIM_FREEZE, /**< Only cudl_sim::step runs work, so a wait needs another thread. */
} cudl_sim_progress;

/** The controls. The simulator owns the table, and later releases add only at its end. */
typedef struct cudl_sim {
    size_t size; /**< The size of this struct in the simulator at hand. */

    /** Give all kernels called `name` a body, or none for NULL. The name is copied. */
    cudl_status (*set_kernel)(const char *name, cudl_sim_kernel_fn body, void *user);

    /**
     * Make the `nth` call of `symbol` from now (1 is the next; 0 is every one) do nothing and
     * return `code`. A NULL `symbol` counts every driver call, whichever it is. Fails with
     * CUDL_ERROR_NOT_FOUND for a name that no driver has.
     */
    cudl_status (*inject)(const char *symbol, uint64_t nth, cudl_status code);

    /**
     * Drop all failures that are still to come, those of CUDL_SIM_FAIL too. A device that has had a
     * sticky error takes new contexts again. Its existing contexts keep the error.
     */
    void (*clear_failures)(void);

    /** The export that was last made to fail, or "". The string is static. */
    const char *(*last_failed)(void);

    /** The export that this thread called last, or "". The string is static. */
    const char *(*last_call)(void);

    /** Calls of `symbol` so far, failed ones too. NULL counts them all. */
    uint64_t (*calls)(const char *symbol);

    /** One count, or 0 for a counter that this simulator is too old to know. */
    uint64_t (*count)(cudl_sim_counter counter);

    /** Set a device's total memory. It may be less than is in use. */
    cudl_status (*set_memory)(cudl_device device, uint64_t bytes);

    /** Set a device attribute. Features and limits follow their attributes. */
    cudl_status (*set_attribute)(cudl_device device, int attribute, int value);

    /** Name a device "Simulated NAME". With " MIG " in that, it is a MIG instance. */
    cudl_status (*set_name)(cudl_device device, const char *name);

    /** Choose what makes queued work run. */
    void (*set_progress)(cudl_sim_progress progress);

    /**
     * Run up to `most` operations, and return how many ran. With a `stream`, run that stream's
     * operations and those that they depend on. With NULL, run the oldest operations of any stream.
     * SIZE_MAX runs all that can run. Called from a kernel's body or a host function, runs none.
     */
    size_t (*step)(cudl_stream stream, size_t most);
} cudl_sim;

/** The type of the export "cudl_sim_control". Once called, the simulator cannot be unloaded. */
typedef const cudl_sim *(*cudl_sim_control_fn)(void);

/** The type of the export "cudl_sim_version", which returns the release: 11040 for 11.4. */
typedef int (*cudl_sim_version_fn)(void);

CUDL_END_DECLS

#endif
