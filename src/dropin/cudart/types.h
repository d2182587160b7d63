/*
 * The runtime API's types and constants, under NVIDIA's names. Enums are ints. A struct that is
 * only passed on to the driver is left incomplete. tests/cudart/conformance.py holds every layout
 * and value here to NVIDIA's headers.
 *
 * CUDA 13 added reserved members at the end of several structs. The code shared by both majors is
 * compiled with no CUDART_VERSION, so it reads and writes only the members that both have.
 */
#ifndef CUDLI_CUDART_TYPES_H
#define CUDLI_CUDART_TYPES_H

#include <cudl/types.h>

#include "cudart_errors.h"

#if defined(CUDART_VERSION) && CUDART_VERSION >= 13000
#define SINCE_13(...) __VA_ARGS__
#else
#define SINCE_13(...)
#endif

typedef int cudaError_t;
typedef int cudaLaunchAttributeID;
typedef unsigned cudaLogIterator;
typedef unsigned long long cudaGraphConditionalHandle;
typedef unsigned long long cudaSurfaceObject_t;
typedef unsigned long long cudaTextureObject_t;

/* The runtime's handles are the driver's. */
typedef cudl_array cudaArray_t, cudaArray_const_t;
typedef cudl_async_callback_handle cudaAsyncCallbackHandle_t;
typedef cudl_egl_connection cudaEglStreamConnection;
typedef cudl_event cudaEvent_t;
typedef cudl_external_memory cudaExternalMemory_t;
typedef cudl_external_semaphore cudaExternalSemaphore_t;
typedef cudl_function cudaFunction_t;
typedef cudl_graph cudaGraph_t;
typedef cudl_graph_exec cudaGraphExec_t;
typedef cudl_graph_node cudaGraphNode_t;
typedef cudl_graphics_resource cudaGraphicsResource_t;
typedef cudl_library cudaLibrary_t;
typedef cudl_library_kernel cudaKernel_t;
typedef cudl_logs_callback_handle cudaLogsCallbackHandle;
typedef cudl_memory_pool cudaMemPool_t;
typedef cudl_mipmapped_array cudaMipmappedArray_t, cudaMipmappedArray_const_t;
typedef cudl_stream cudaStream_t;
typedef cudl_user_object cudaUserObject_t;

typedef cudl_async_callback cudaAsyncCallback;
typedef cudl_host_fn cudaHostFn_t;
typedef cudl_logs_callback cudaLogsCallback_t;
typedef cudl_stream_callback cudaStreamCallback_t;

typedef cudl_dim3 dim3, uint3;
typedef cudl_ipc_event_handle cudaIpcEventHandle_t;
typedef cudl_ipc_memory_handle cudaIpcMemHandle_t;
#define cudaMemLocation cudl_memory_location

typedef struct cudaGraphEdgeData_st cudaGraphEdgeData;
typedef struct cudaGraphExecUpdateResultInfo_st cudaGraphExecUpdateResultInfo;
typedef struct cudaGraphInstantiateParams_st cudaGraphInstantiateParams;
typedef union cudaLaunchAttributeValue cudaLaunchAttributeValue;

/* What the interop calls take from OpenGL, EGL and VDPAU. */
typedef unsigned GLenum, GLuint, VdpDevice, VdpOutputSurface, VdpVideoSurface;
typedef int EGLint;
typedef void *EGLImageKHR, *EGLStreamKHR, *EGLSyncKHR;
typedef int VdpGetProcAddress(unsigned device, unsigned id, void **function);

enum {
    cudaMemcpyHostToHost = 0,
    cudaMemcpyHostToDevice = 1,
    cudaMemcpyDeviceToHost = 2,
    cudaMemcpyDeviceToDevice = 3,
    cudaMemcpyDefault = 4,

    cudaMemoryTypeUnregistered = 0,
    cudaMemoryTypeHost = 1,
    cudaMemoryTypeDevice = 2,
    cudaMemoryTypeManaged = 3,

    cudaChannelFormatKindSigned = 0,
    cudaChannelFormatKindUnsigned = 1,
    cudaChannelFormatKindFloat = 2,
    cudaChannelFormatKindNone = 3,

    cudaReadModeElementType = 0,
    cudaReadModeNormalizedFloat = 1,

    cudaEglFrameTypeArray = 0,
    cudaEglFrameTypePitch = 1,

    cudaInitDeviceFlagsAreValid = 1,
    cudaInvalidDeviceId = -2,
};

typedef struct {
    char bytes[16];
} cudaUUID_t;

struct cudaChannelFormatDesc {
    int x, y, z, w;
    int f;
};

struct cudaExtent {
    size_t width, height, depth;
};

struct cudaPos {
    size_t x, y, z;
};

struct cudaPitchedPtr {
    void *ptr;
    size_t pitch, xsize, ysize;
};

struct cudaPointerAttributes {
    int type;
    int device;
    void *devicePointer;
    void *hostPointer;
    SINCE_13(long reserved[8];)
};

struct cudaMemcpy3DParms {
    cudaArray_t srcArray;
    struct cudaPos srcPos;
    struct cudaPitchedPtr srcPtr;
    cudaArray_t dstArray;
    struct cudaPos dstPos;
    struct cudaPitchedPtr dstPtr;
    struct cudaExtent extent;
    int kind;
};

struct cudaMemcpy3DPeerParms {
    cudaArray_t srcArray;
    struct cudaPos srcPos;
    struct cudaPitchedPtr srcPtr;
    int srcDevice;
    cudaArray_t dstArray;
    struct cudaPos dstPos;
    struct cudaPitchedPtr dstPtr;
    int dstDevice;
    struct cudaExtent extent;
};

struct cudaResourceDesc {
    int resType;
    union {
        struct {
            cudaArray_t array;
        } array;
        struct {
            cudaMipmappedArray_t mipmap;
        } mipmap;
        struct {
            void *devPtr;
            struct cudaChannelFormatDesc desc;
            size_t sizeInBytes;
        } linear;
        struct {
            void *devPtr;
            struct cudaChannelFormatDesc desc;
            size_t width, height, pitchInBytes;
        } pitch2D;
        SINCE_13(struct { int reserved[32]; } reserved;)
    } res;
    SINCE_13(unsigned flags;)
};

struct cudaResourceViewDesc {
    int format;
    size_t width, height, depth;
    unsigned firstMipmapLevel, lastMipmapLevel, firstLayer, lastLayer;
    SINCE_13(unsigned reserved[16];)
};

struct cudaTextureDesc {
    int addressMode[3];
    int filterMode;
    int readMode;
    int sRGB;
    float borderColor[4];
    int normalizedCoords;
    unsigned maxAnisotropy;
    int mipmapFilterMode;
    float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
    int disableTrilinearOptimization;
    int seamlessCubemap;
};

struct cudaFuncAttributes {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock;
    int numRegs;
    int ptxVersion;
    int binaryVersion;
    int cacheModeCA;
    int maxDynamicSharedSizeBytes;
    int preferredShmemCarveout;
    int clusterDimMustBeSet;
    int requiredClusterWidth, requiredClusterHeight, requiredClusterDepth;
    int clusterSchedulingPolicyPreference;
    int nonPortableClusterSizeAllowed;
    int reserved[16];
};

typedef struct cudaLaunchConfig_st {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
    void *attrs;
    unsigned numAttrs;
} cudaLaunchConfig_t;

struct cudaLaunchParams {
    void *func;
    dim3 gridDim, blockDim;
    void **args;
    size_t sharedMem;
    cudaStream_t stream;
};

struct cudaKernelNodeParams {
    void *func;
    dim3 gridDim, blockDim;
    unsigned sharedMemBytes;
    void **kernelParams;
    void **extra;
};

struct cudaMemsetParams {
    void *dst;
    size_t pitch;
    unsigned value, elementSize;
    size_t width, height;
};

struct cudaMemcpyNodeParams {
    int flags;
    int reserved[3];
    struct cudaMemcpy3DParms copyParams;
};

struct cudaConditionalNodeParams {
    cudaGraphConditionalHandle handle;
    int type;
    unsigned size;
    cudaGraph_t *phGraph_out;
};

/* The members of the union that are left out have the driver's layout. */
struct cudaGraphNodeParams {
    int type;
    int reserved0[3];
    union {
        long long reserved1[29];
        struct cudaKernelNodeParams kernel;
        struct cudaMemcpyNodeParams memcpy;
        struct cudaMemsetParams memset;
        struct cudaConditionalNodeParams conditional;
    };
    long long reserved2;
};

/* A file descriptor, or whatever else names an external object. */
union cudli_rt_external_handle {
    int fd;
    struct {
        void *handle;
        const void *name;
    } win32;
};

struct cudaExternalMemoryHandleDesc {
    int type;
    union cudli_rt_external_handle handle;
    unsigned long long size;
    unsigned flags;
    SINCE_13(unsigned reserved[16];)
};

struct cudaExternalMemoryBufferDesc {
    unsigned long long offset, size;
    unsigned flags;
    SINCE_13(unsigned reserved[16];)
};

struct cudaExternalMemoryMipmappedArrayDesc {
    unsigned long long offset;
    struct cudaChannelFormatDesc formatDesc;
    struct cudaExtent extent;
    unsigned flags, numLevels;
    SINCE_13(unsigned reserved[16];)
};

struct cudaExternalSemaphoreHandleDesc {
    int type;
    union cudli_rt_external_handle handle;
    unsigned flags;
    SINCE_13(unsigned reserved[16];)
};

/* In these two, `params` is the start of the current structs' member of that name. */
struct cudaExternalSemaphoreSignalParams_v1 {
    unsigned long long params[3];
    unsigned flags;
};

struct cudaExternalSemaphoreWaitParams_v1 {
    unsigned long long params[4];
    unsigned flags;
};

typedef struct cudaEglPlaneDesc_st {
    unsigned width, height, depth, pitch, numChannels;
    struct cudaChannelFormatDesc channelDesc;
    unsigned reserved[4];
} cudaEglPlaneDesc;

typedef struct cudaEglFrame_st {
    union {
        cudaArray_t pArray[3];
        struct cudaPitchedPtr pPitch[3];
    } frame;
    cudaEglPlaneDesc planeDesc[3];
    unsigned planeCount;
    int frameType;
    int eglColorFormat;
} cudaEglFrame;

#endif
