/* The driver's structs and constants that only the simulator needs. See loader/abi. */
#ifndef SIM_ABI_H
#define SIM_ABI_H

#include "abi/constants.h"
#include "abi/structs.h"

/* Mirrors CUdevResourceType. */
enum {
    CUDL_DEV_RESOURCE_TYPE_SM = 1,
};

/* Mirrors CUgreenCtxCreate_flags. */
enum {
    CUDL_GREEN_CTX_DEFAULT_STREAM = 1,
};

/* Mirrors CUmoduleLoadingMode. */
enum {
    CUDL_MODULE_LAZY_LOADING = 2,
};

/* Mirrors CUlibraryOption. */
enum {
    CUDL_LIBRARY_HOST_UNIVERSAL_FUNCTION_AND_DATA_TABLE = 0,
    CUDL_LIBRARY_BINARY_IS_PRESERVED = 1,
};

/* Mirrors CUuserObject_flags. */
enum {
    CUDL_USER_OBJECT_NO_DESTRUCTOR_SYNC = 1,
};

/* Mirrors CUuserObjectRetain_flags. */
enum {
    CUDL_GRAPH_USER_OBJECT_MOVE = 1,
};

/* Layout of CUDA_MEMCPY2D. */
struct sim_copy2d {
    size_t from_x_bytes;         /* srcXInBytes */
    size_t from_y;               /* srcY */
    int from_type;               /* srcMemoryType */
    void *from_host;             /* srcHost */
    cudl_device_ptr from_device; /* srcDevice */
    cudl_array from_array;       /* srcArray */
    size_t from_pitch;           /* srcPitch */
    size_t to_x_bytes;           /* dstXInBytes */
    size_t to_y;                 /* dstY */
    int to_type;                 /* dstMemoryType */
    void *to_host;               /* dstHost */
    cudl_device_ptr to_device;   /* dstDevice */
    cudl_array to_array;         /* dstArray */
    size_t to_pitch;             /* dstPitch */
    size_t width_bytes;          /* WidthInBytes */
    size_t height;               /* Height */
};

/* Layout of CUdevResource. */
struct sim_resource {
    int type; /* type */
    unsigned char padding[92];
    unsigned sm_count; /* sm.smCount */
    unsigned char rest[44];
};

#endif
