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

/* Layout of CUmemcpyAttributes. */
struct sim_copy_attributes {
    int order;                      /* srcAccessOrder */
    cudl_memory_location from_hint; /* srcLocHint */
    cudl_memory_location to_hint;   /* dstLocHint */
    unsigned flags;                 /* flags */
};

/* Layout of CUmemcpy3DOperand. */
struct sim_copy_operand {
    int type; /* type */
    union {
        cudl_device_ptr address; /* op.ptr.ptr */
        cudl_array array;        /* op.array.array */
    };
    size_t x; /* op.array.offset.x */
    size_t y; /* op.array.offset.y */
    size_t z; /* op.array.offset.z */
};

/* Layout of CUDA_MEMCPY3D_BATCH_OP. */
struct sim_batch_copy {
    struct sim_copy_operand from; /* src */
    struct sim_copy_operand to;   /* dst */
    size_t width;                 /* extent.width */
    size_t height;                /* extent.height */
    size_t depth;                 /* extent.depth */
    int order;                    /* srcAccessOrder */
    unsigned flags;               /* flags */
};

/* Layout of CUDA_MEMCPY_NODE_PARAMS. */
struct sim_copy_node {
    int flags;                /* flags */
    cudl_context context;     /* copyCtx */
    struct cudli_copy3d copy; /* copyParams */
};

/* Layout of CUDA_ARRAY_DESCRIPTOR. */
struct sim_array2d {
    size_t width;      /* Width */
    size_t height;     /* Height */
    int format;        /* Format */
    unsigned channels; /* NumChannels */
};

/* Layout of CUmulticastObjectProp. */
struct sim_multicast_properties {
    unsigned device_count;           /* numDevices */
    size_t bytes;                    /* size */
    unsigned long long handle_types; /* handleTypes */
    unsigned long long flags;        /* flags */
};

/* Layout of CUdevResource. */
struct sim_resource {
    int type; /* type */
    unsigned char padding[92];
    unsigned sm_count; /* sm.smCount */
    unsigned char rest[44];
};

#endif
