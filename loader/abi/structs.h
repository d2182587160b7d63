/*
 * The driver's structs that cudl's own code fills or reads. The conformance tests hold each to the
 * type after "Layout of", and each field to the member in its comment.
 */
#ifndef CUDLI_ABI_STRUCTS_H
#define CUDLI_ABI_STRUCTS_H

#include <cudl/types.h>

/* Layout of CUexecAffinityParam. */
struct cudli_affinity {
    int type;          /* type */
    unsigned sm_count; /* param.smCount.val */
};

/* Layout of CUctxCreateParams. */
struct cudli_context_params {
    struct cudli_affinity *affinities; /* execAffinityParams */
    int affinity_count;                /* numExecAffinityParams */
    void *graphics;                    /* cigParams */
};

/* Layout of CUuuid. */
struct cudli_uuid {
    unsigned char bytes[16]; /* bytes */
};

/* One end of a copy. `context` must be NULL except in a peer copy. */
struct cudli_copy_end {
    size_t x_bytes;
    size_t y;
    size_t z;
    size_t level;
    int type;
    void *host;
    cudl_device_ptr device;
    cudl_array array;
    cudl_context context;
    size_t pitch;
    size_t height;
};

/* Layout of CUDA_MEMCPY3D_PEER, and of CUDA_MEMCPY3D. */
struct cudli_copy3d {
    struct cudli_copy_end from; /* srcXInBytes */
    struct cudli_copy_end to;   /* dstXInBytes */
    size_t width_bytes;         /* WidthInBytes */
    size_t height;              /* Height */
    size_t depth;               /* Depth */
};

/* Layout of CUmemAllocationProp. */
struct cudli_allocation_properties {
    int type;                      /* type */
    int handle_types;              /* requestedHandleTypes */
    cudl_memory_location location; /* location */
    void *windows_security;        /* win32HandleMetaData */
    unsigned char flags[8];        /* allocFlags */
};

/* Layout of CUmemAccessDesc. */
struct cudli_access {
    cudl_memory_location location; /* location */
    int flags;                     /* flags */
};

/* Layout of CUmemPoolProps. */
struct cudli_pool_properties {
    int type;                      /* allocType */
    int handle_types;              /* handleTypes */
    cudl_memory_location location; /* location */
    void *windows_security;        /* win32SecurityAttributes */
    size_t max_size;               /* maxSize, from 12.2 */
    unsigned char reserved[56];
};

/* Layout of CUDA_ARRAY3D_DESCRIPTOR. */
struct cudli_array3d {
    size_t width;      /* Width */
    size_t height;     /* Height */
    size_t depth;      /* Depth */
    int format;        /* Format */
    unsigned channels; /* NumChannels */
    unsigned flags;    /* Flags */
};

/* Layout of CUDA_RESOURCE_DESC. */
struct cudli_resource {
    int type; /* resType */
    union {
        cudl_array array;            /* res.array.hArray */
        cudl_mipmapped_array mipmap; /* res.mipmap.hMipmappedArray */
        cudl_device_ptr address;     /* res.linear.devPtr */
    };
    int format;        /* res.linear.format */
    unsigned channels; /* res.linear.numChannels */
    union {
        size_t bytes; /* res.linear.sizeInBytes */
        size_t width; /* res.pitch2D.width */
    };
    size_t height; /* res.pitch2D.height */
    size_t pitch;  /* res.pitch2D.pitchInBytes */
    int reserved[22];
    unsigned flags; /* flags */
};

/* Layout of CUDA_TEXTURE_DESC. */
struct cudli_sampler {
    int address_mode[3];     /* addressMode */
    int filter;              /* filterMode */
    unsigned flags;          /* flags */
    unsigned max_anisotropy; /* maxAnisotropy */
    int mipmap_filter;       /* mipmapFilterMode */
    float mipmap_bias;       /* mipmapLevelBias */
    float min_mipmap_level;  /* minMipmapLevelClamp */
    float max_mipmap_level;  /* maxMipmapLevelClamp */
    float border[4];         /* borderColor */
    int reserved[12];
};

/* Layout of CUlaunchAttribute. */
struct cudli_launch_attribute {
    int id; /* id */
    union {
        int number;        /* value.cooperative */
        cudl_dim3 cluster; /* value.clusterDim */
        uint64_t whole[8]; /* value */
    };
};

/* Layout of CUlaunchConfig. */
struct cudli_launch_config {
    cudl_dim3 grid;                            /* gridDimX */
    cudl_dim3 block;                           /* blockDimX */
    unsigned shared_bytes;                     /* sharedMemBytes */
    cudl_stream stream;                        /* hStream */
    struct cudli_launch_attribute *attributes; /* attrs */
    unsigned attribute_count;                  /* numAttrs */
};

/* Layout of CUstreamBatchMemOpParams. */
struct cudli_memory_op {
    int operation;           /* operation */
    cudl_device_ptr address; /* waitValue.address */
    uint64_t value;          /* waitValue.value64 */
    unsigned flags;          /* waitValue.flags */
    uint64_t reserved[2];
};

/* Layout of CUDA_KERNEL_NODE_PARAMS_v1. */
struct cudli_kernel_node_v1 {
    cudl_function function; /* func */
    cudl_dim3 grid;         /* gridDimX */
    cudl_dim3 block;        /* blockDimX */
    unsigned shared_bytes;  /* sharedMemBytes */
    void **arguments;       /* kernelParams */
    void **extra;           /* extra */
};

/* Layout of CUDA_KERNEL_NODE_PARAMS_v2. */
struct cudli_kernel_node {
    struct cudli_kernel_node_v1 launch; /* func */
    cudl_library_kernel kernel;         /* kern */
    cudl_context context;               /* ctx */
};

/* Layout of CUDA_MEMSET_NODE_PARAMS. */
struct cudli_fill_node {
    cudl_device_ptr address; /* dst */
    size_t pitch;            /* pitch */
    unsigned value;          /* value */
    unsigned element_size;   /* elementSize */
    size_t width;            /* width */
    size_t height;           /* height */
};

/* Layout of CUDA_HOST_NODE_PARAMS. */
struct cudli_host_node {
    cudl_host_fn function; /* fn */
    void *user;            /* userData */
};

/* Layout of CUgraphNodeParams. */
struct cudli_node {
    int type; /* type */
    int reserved[3];
    union {
        struct cudli_kernel_node kernel; /* kernel */
        struct cudli_fill_node fill;     /* memset.dst */
        struct cudli_host_node host;     /* host.fn */
        long long whole[29];             /* reserved1 */
    };
    long long tail; /* reserved2 */
};

/* Layout of CUgraphEdgeData. */
struct cudli_edge {
    unsigned char from_port; /* from_port */
    unsigned char to_port;   /* to_port */
    unsigned char type;      /* type */
    unsigned char reserved[5];
};

/* Layout of CUDA_GRAPH_INSTANTIATE_PARAMS. */
struct cudli_instantiation {
    uint64_t flags;              /* flags */
    cudl_stream upload_stream;   /* hUploadStream */
    cudl_graph_node failed_node; /* hErrNode_out */
    int result;                  /* result_out */
};

/* Layout of CUgraphExecUpdateResultInfo. */
struct cudli_update_result {
    int result;                /* result */
    cudl_graph_node node;      /* errorNode */
    cudl_graph_node from_node; /* errorFromNode */
};

#endif
