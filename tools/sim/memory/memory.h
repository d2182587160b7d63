/* The unified address space, and what lies behind it. */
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
    SIM_REGION_MANAGED,  /* this and the rest have one address for the host and the device */
    SIM_REGION_PINNED,
    SIM_REGION_REGISTERED,
};

struct sim_region {
    cudl_device_ptr address;
    size_t bytes;
    char *host; /* where the contents are */
    uint64_t id;
    enum sim_region_kind kind;
    struct sim_context *context; /* NULL if it outlives contexts */
    cudl_device device;
    unsigned flags;
    bool sync_memops;
    bool variable;              /* a module or a library owns it, so the program cannot free it */
    bool freeing;               /* cuMemFreeAsync has been called, and is pending */
    bool of_graph;              /* an allocation node made it; `freeing` while not allocated */
    size_t graph_nodes;         /* the allocation and free nodes that name it */
    struct sim_reference owner; /* its pool, or the physical memory that it maps */
    uint64_t readers;           /* of mapped memory: a bit for each device */
    uint64_t writers;
    struct sim_advice *advice;  /* of managed memory: one for each page, or NULL */
    struct cudli_shared shared; /* set once another process may use it */
    unsigned opens;             /* of imported memory */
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

struct sim_reservation {
    struct sim_object object;
    cudl_device_ptr address;
    size_t bytes;
    char *host;
};

/* It lasts while the program holds a handle to it or has it mapped. */
struct sim_physical {
    struct sim_object object;
    struct cudli_allocation_properties properties;
    size_t bytes;
    struct cudli_shared shared;
    size_t handles;
    size_t mappings;
};

/* regions.c */
/* Memory that holds junk, as fresh memory may. */
char *sim_store_new(size_t bytes);
void sim_store_free(char *store, size_t bytes);
/* Takes from a device's budget. */
cudl_status sim_charge(cudl_device ordinal, size_t bytes);
/* Adds a copy of `model`. It is given contents unless it has some, and then an address. */
cudl_status sim_region_add(const struct sim_region *model, struct sim_region **added);
void sim_region_remove(struct sim_region *region);
void sim_regions_drop(const struct sim_context *context);
uint64_t sim_regions_count(cudl_sim_counter counter);
/* The region that holds `address`, or NULL. */
struct sim_region *sim_region_at(cudl_device_ptr address);
/* The first region that ends after `address`, or NULL. */
struct sim_region *sim_region_from(cudl_device_ptr address);
/* The host's view of a range that is all device-visible memory, or NULL. */
char *sim_view(cudl_device_ptr address, size_t bytes);
/* The same, if kernels of `context` may use it. */
char *sim_reach(const struct sim_context *context, cudl_device_ptr address, size_t bytes);
/* Whether the address is the host's, with nothing known of it. */
bool sim_is_pageable(cudl_device_ptr address);
/* Waits for the work that may use the region at `address`, as a free does, and removes it. */
cudl_status sim_region_free(cudl_device_ptr address);

/* arrays.c */
cudl_status sim_check_format(int format, unsigned channels);

/* virtual.c */
/* A reservation that overlaps the range, or NULL. */
struct sim_reservation *sim_reservation_over(cudl_device_ptr address, size_t bytes);
struct sim_physical *sim_physical_find(unsigned long long handle);
/* The bits of CUmemAllocationHandleType that the release knows. */
unsigned sim_known_handle_types(void);

/* pools.c */
/* Only a device can hold pooled or physical memory here. */
cudl_status sim_check_location(cudl_memory_location location);
/* Checks a CUmemAllocationType together with its location. */
cudl_status sim_check_allocation(int type, cudl_memory_location location);
cudl_status sim_check_pool(const struct cudli_pool_properties *properties);
/* Gives a pooled region's bytes back to its pool and its device. */
void sim_pool_return(struct sim_region *region);
/* At a synchronisation, pools let go of what they hold above their thresholds. */
void sim_pools_settle(void);

#endif
