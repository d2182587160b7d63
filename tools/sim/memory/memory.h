/* The unified address space, and the memory, arrays and pools that the program allocates. */
#ifndef SIM_MEMORY_H
#define SIM_MEMORY_H

#include "core/state.h"

#include "abi/formats.h"
#include "pages.h"

/*
 * Device addresses lie above all of the host's, so that using one on the host crashes, as it does
 * with a GPU. Reserved ranges have a space of their own.
 */
#define SIM_DEVICE_SPACE ((cudl_device_ptr)1 << 48)
#define SIM_RESERVED_SPACE ((cudl_device_ptr)2 << 48)

enum {
    SIM_PAGE = 4096,
    SIM_GRANULE = 2 << 20,
    SIM_POOL_CHUNK = 32 << 20 /* the unit in which pools and graphs reserve memory */
};

enum sim_region_kind {
    SIM_REGION_DEVICE,
    SIM_REGION_POOLED,
    SIM_REGION_GLOBAL,   /* a module's variable */
    SIM_REGION_IMPORTED, /* another process's memory */
    SIM_REGION_MAPPED,   /* physical memory, in a reserved range */
    SIM_REGION_MANAGED,  /* from here on, the host and the device use the same address */
    SIM_REGION_PINNED,
    SIM_REGION_REGISTERED,
};

/* A range of addresses that the driver knows: one allocation, variable or mapping. */
struct sim_region {
    cudl_device_ptr address;
    size_t bytes;
    char *host; /* the host memory that holds the contents */
    uint64_t id;
    enum sim_region_kind kind;
    struct sim_context *context; /* the context that the region dies with, or NULL */
    cudl_device device;
    unsigned flags;
    bool sync_memops;
    bool variable;              /* a module or a library owns it, so the program cannot free it */
    bool freeing;               /* cuMemFreeAsync has been called, and is pending */
    bool of_graph;              /* an allocation node made it; `freeing` while not allocated */
    size_t graph_nodes;         /* the allocation and free nodes that name it */
    struct sim_reference owner; /* the region's pool, or the physical memory that it maps */
    uint64_t readers;           /* of mapped and graph memory: a bit for each device with access */
    uint64_t writers;
    struct sim_advice *advice;  /* of managed memory: one for each page, or NULL */
    struct cudli_shared shared; /* set once the region is exported through IPC */
    unsigned opens;             /* of imported memory: cuIpcOpenMemHandle calls not yet closed */
};

struct sim_array {
    struct sim_object object;
    struct cudli_array3d shape;
    size_t row_bytes;
    size_t rows;
    size_t slices;
    size_t bytes;
    char *contents;
    cudl_device device;
};

struct sim_pool {
    struct sim_object object;
    cudl_device device;
    size_t max_bytes;
    int handle_types;
    int reuse[3];
    uint64_t readers; /* a bit for each device */
    uint64_t release_threshold;
    uint64_t reserved;
    uint64_t reserved_high;
    uint64_t used;
    uint64_t used_high;
};

/* A range from cuMemAddressReserve. `host` is a range of the same size in the host's space. */
struct sim_reservation {
    struct sim_object object;
    cudl_device_ptr address;
    size_t bytes;
    char *host;
};

/* Memory from cuMemCreate. It lives while the program has a handle to it or a mapping of it. */
struct sim_physical {
    struct sim_object object;
    struct cudli_allocation_properties properties;
    size_t bytes;
    struct cudli_shared shared;
    size_t handles;
    size_t mappings;
};

/* regions.c */
/* Allocates host memory to back device memory. It starts with junk, as fresh device memory may. */
char *sim_store_new(size_t bytes);
void sim_store_free(char *store, size_t bytes);
/* Adds `bytes` to a device's used memory, or fails with CUDL_ERROR_OUT_OF_MEMORY. */
cudl_status sim_charge(cudl_device ordinal, size_t bytes);
/* Adds a copy of `model`. Its `host` and `address` are allocated if the model leaves them zero. */
cudl_status sim_region_add(const struct sim_region *model, struct sim_region **added);
void sim_region_remove(struct sim_region *region);
/* Removes all regions that belong to `context`. */
void sim_regions_drop(const struct sim_context *context);
uint64_t sim_regions_count(cudl_sim_counter counter);
/* The region that holds `address`, or NULL. */
struct sim_region *sim_region_at(cudl_device_ptr address);
/* The first region that ends after `address`, or NULL. */
struct sim_region *sim_region_from(cudl_device_ptr address);
/* The host address of a range's contents, or NULL unless the device can access the whole range. */
char *sim_view(cudl_device_ptr address, size_t bytes);
/* As sim_view(), but also NULL if the kernels of `context` have no access to the range. */
char *sim_reach(const struct sim_context *context, cudl_device_ptr address, size_t bytes);
/* Whether `address` is in ordinary host memory, which the driver has no region for. */
bool sim_is_pageable(cudl_device_ptr address);
/* Frees the region at `address` as cuMemFree does: first it waits for the context's work. */
cudl_status sim_region_free(cudl_device_ptr address);

/* arrays.c */
cudl_status sim_check_format(int format, unsigned channels);

/* virtual.c */
/* A reservation that overlaps the range, or NULL. */
struct sim_reservation *sim_reservation_over(cudl_device_ptr address, size_t bytes);
struct sim_physical *sim_physical_find(unsigned long long handle);
/* Checks CUmemAllocationHandleType bits. Unless `strict`, bits that the release lacks are ignored.
 */
cudl_status sim_check_handle_types(unsigned types, bool strict);

/* pools.c */
/* Checks a CUmemLocation for pooled or physical memory. Only device locations are modelled. */
cudl_status sim_check_location(cudl_memory_location location);
/* Checks a CUmemAllocationType together with its location. */
cudl_status sim_check_allocation(int type, cudl_memory_location location);
cudl_status sim_check_pool(const struct cudli_pool_properties *properties);
/* Gives a pooled region's bytes back to its pool and its device. */
void sim_pool_return(struct sim_region *region);
/* Called at each synchronisation, when pools release idle memory above their thresholds. */
void sim_pools_settle(void);

#endif
