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

/* Layout of CU_DEV_SM_RESOURCE_GROUP_PARAMS. */
struct cudli_sm_group {
    unsigned sm_counts[3];
    unsigned flags; /* flags */
    unsigned rest[12];
};

/* Layout of CUcheckpointRestoreArgs. */
struct cudli_restore_arguments {
    void *gpu_pairs;         /* gpuPairs, from 13.0 */
    unsigned gpu_pair_count; /* gpuPairsCount */
    void *custom_storage;    /* customStorageInfo_out, from 13.4 */
    char reserved[40];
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

/* Layout of CUmemcpyAttributes. */
struct cudli_copy_attributes {
    int order;                      /* srcAccessOrder */
    cudl_memory_location from_hint; /* srcLocHint */
    cudl_memory_location to_hint;   /* dstLocHint */
    unsigned flags;                 /* flags */
};

/* Layout of CUmemcpy3DOperand. */
struct cudli_copy_operand {
    int type; /* type */
    union {
        struct {
            cudl_device_ptr address;   /* op.ptr.ptr */
            size_t row_length;         /* op.ptr.rowLength */
            size_t layer_height;       /* op.ptr.layerHeight */
            cudl_memory_location hint; /* op.ptr.locHint */
        };
        struct {
            cudl_array array; /* op.array.array */
            size_t x;         /* op.array.offset.x */
            size_t y;         /* op.array.offset.y */
            size_t z;         /* op.array.offset.z */
        };
    };
};

/* Layout of CUDA_MEMCPY3D_BATCH_OP. */
struct cudli_batch_copy {
    struct cudli_copy_operand from; /* src */
    struct cudli_copy_operand to;   /* dst */
    size_t width;                   /* extent.width */
    size_t height;                  /* extent.height */
    size_t depth;                   /* extent.depth */
    int order;                      /* srcAccessOrder */
    unsigned flags;                 /* flags */
};

/* Layout of CUmemDecompressParams. */
struct cudli_decompression {
    uint64_t operands[5];
    int algorithm; /* algo */
    unsigned char padding[20];
};

/* Layout of CUmulticastObjectProp. */
struct cudli_multicast_properties {
    unsigned device_count;           /* numDevices */
    size_t bytes;                    /* size */
    unsigned long long handle_types; /* handleTypes */
    unsigned long long flags;        /* flags */
};

/* Layout of CUmemAllocationProp. */
struct cudli_allocation_properties {
    int type;                      /* type */
    int handle_types;              /* requestedHandleTypes */
    cudl_memory_location location; /* location */
    void *windows_security;        /* win32HandleMetaData */
    unsigned char compression;     /* allocFlags.compressionType */
    unsigned char rdma_capable;    /* allocFlags.gpuDirectRDMACapable */
    unsigned short usage;          /* allocFlags.usage */
    unsigned char reserved[4];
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
    unsigned short usage;          /* usage, from 12.6 */
    unsigned char rdma_capable;    /* gpuDirectRDMACapable, from 13.4 */
    unsigned char reserved[53];
};

/* Layout of CUDA_ARRAY_DESCRIPTOR. */
struct cudli_array2d {
    size_t width;      /* Width */
    size_t height;     /* Height */
    int format;        /* Format */
    unsigned channels; /* NumChannels */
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

/* Layout of CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC. */
struct cudli_external_array {
    unsigned long long offset;  /* offset */
    struct cudli_array3d array; /* arrayDesc */
    unsigned levels;            /* numLevels */
    unsigned reserved[16];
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

/* Layout of CUDA_EXT_SEM_SIGNAL_NODE_PARAMS, and of CUDA_EXT_SEM_WAIT_NODE_PARAMS. */
struct cudli_semaphore_node {
    cudl_external_semaphore *semaphores; /* extSemArray */
    const void *parameters;              /* paramsArray */
    unsigned count;                      /* numExtSems */
};

/* Layout of CUDA_MEM_ALLOC_NODE_PARAMS. */
struct cudli_allocation_node {
    struct cudli_pool_properties pool; /* poolProps */
    const struct cudli_access *access; /* accessDescs */
    size_t access_count;               /* accessDescCount */
    size_t bytes;                      /* bytesize */
    cudl_device_ptr address;           /* dptr */
};

/* Layout of CUDA_BATCH_MEM_OP_NODE_PARAMS. */
struct cudli_operations_node {
    cudl_context context;         /* ctx */
    unsigned count;               /* count */
    struct cudli_memory_op *list; /* paramArray */
    unsigned flags;               /* flags */
};

/* Layout of CUgraphNodeParams. */
struct cudli_node {
    int type; /* type */
    int reserved[3];
    union {
        struct cudli_kernel_node kernel; /* kernel */
        struct {
            int copy_flags;            /* memcpy.flags */
            int copy_reserved;         /* memcpy.reserved */
            cudl_context copy_context; /* memcpy.copyCtx */
            struct cudli_copy3d copy;  /* memcpy.copyParams */
        };
        struct {
            struct cudli_fill_node fill; /* memset.dst */
            cudl_context fill_context;   /* memset.ctx */
        };
        struct {
            struct cudli_host_node host; /* host.fn */
            unsigned sync_mode;          /* host.syncMode */
            cudl_context host_context;   /* host.ctx */
        };
        struct {
            cudl_graph child; /* graph.graph */
            int ownership;    /* graph.ownership */
        };
        struct {
            cudl_event event;           /* eventRecord.event */
            cudl_context event_context; /* eventRecord.ctx */
        };
        struct {
            struct cudli_semaphore_node semaphores; /* extSemWait.extSemArray */
            cudl_context semaphore_context;         /* extSemWait.ctx */
        };
        struct cudli_allocation_node allocation; /* alloc */
        cudl_device_ptr freed;                   /* free.dptr */
        struct cudli_operations_node operations; /* memOp */
        struct {
            uint64_t condition;   /* conditional.handle */
            int conditional_type; /* conditional.type */
            unsigned body_count;  /* conditional.size */
        };
        long long whole[29]; /* reserved1 */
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
