/* The name and meaning of every result code that cudl knows. */
#include "status_names.h"

#include <string.h>

/* A switch, since a table of pointers would need relocating at each program's start. */
#define DRIVER(name, meaning) \
    case CUDL_ERROR_##name:   \
        return "CUDA_ERROR_" #name "\0" meaning
#define OWN(name, meaning)  \
    case CUDL_ERROR_##name: \
        return "CUDL_ERROR_" #name "\0" meaning

const char *cudli_status_name(cudl_status status)
{
    switch (status) {
    case CUDL_SUCCESS:
        return "CUDA_SUCCESS\0no error";
        DRIVER(INVALID_VALUE, "an argument is invalid or out of range");
        DRIVER(OUT_OF_MEMORY, "there is not enough memory");
        DRIVER(NOT_INITIALIZED, "the driver is not initialised in this process");
        DRIVER(DEINITIALIZED, "the driver is shutting down");
        DRIVER(PROFILER_DISABLED, "the profiler is off for this run");
        DRIVER(PROFILER_NOT_INITIALIZED, "the profiler is not set up");
        DRIVER(PROFILER_ALREADY_STARTED, "the profiler is running already");
        DRIVER(PROFILER_ALREADY_STOPPED, "the profiler is stopped already");
        DRIVER(STUB_LIBRARY, "the library is the toolkit's stub, not a driver");
        DRIVER(CALL_REQUIRES_NEWER_DRIVER, "the call needs a newer driver");
        DRIVER(DEVICE_UNAVAILABLE, "the device is busy, or closed to this process");
        DRIVER(MULTICAST_RESOURCE_FULL, "multicast resources are used up");
        DRIVER(NO_DEVICE, "no usable CUDA device was found");
        DRIVER(INVALID_DEVICE, "no device has that ordinal");
        DRIVER(DEVICE_NOT_LICENSED, "the virtual GPU has no licence");
        DRIVER(INVALID_IMAGE, "the module image is not valid");
        DRIVER(INVALID_CONTEXT, "no valid context is current, or was given");
        DRIVER(CONTEXT_ALREADY_CURRENT, "the context is current already");
        DRIVER(MAP_FAILED, "mapping failed");
        DRIVER(UNMAP_FAILED, "unmapping failed");
        DRIVER(ARRAY_IS_MAPPED, "the array is still mapped");
        DRIVER(ALREADY_MAPPED, "the resource is mapped already");
        DRIVER(NO_BINARY_FOR_GPU, "the image holds no code for this GPU");
        DRIVER(ALREADY_ACQUIRED, "the resource is held already");
        DRIVER(NOT_MAPPED, "the resource is not mapped");
        DRIVER(NOT_MAPPED_AS_ARRAY, "the resource is mapped, but not as an array");
        DRIVER(NOT_MAPPED_AS_POINTER, "the resource is mapped, but not as a pointer");
        DRIVER(ECC_UNCORRECTABLE, "device memory had an error that ECC could not mend");
        DRIVER(UNSUPPORTED_LIMIT, "the device has no such limit");
        DRIVER(CONTEXT_ALREADY_IN_USE, "another thread holds the context");
        DRIVER(PEER_ACCESS_UNSUPPORTED, "these devices cannot reach each other's memory");
        DRIVER(INVALID_PTX, "the PTX did not compile");
        DRIVER(INVALID_GRAPHICS_CONTEXT, "the graphics context is not valid");
        DRIVER(NVLINK_UNCORRECTABLE, "NVLink had an error that could not be mended");
        DRIVER(JIT_COMPILER_NOT_FOUND, "the driver's PTX compiler is not installed");
        DRIVER(UNSUPPORTED_PTX_VERSION, "the PTX is newer than the driver");
        DRIVER(JIT_COMPILATION_DISABLED, "compiling PTX is switched off");
        DRIVER(UNSUPPORTED_EXEC_AFFINITY, "the device lacks that execution affinity");
        DRIVER(UNSUPPORTED_DEVSIDE_SYNC, "the device cannot synchronise inside a kernel");
        DRIVER(CONTAINED, "a device fault was contained; restart the process");
        DRIVER(INSUFFICIENT_LOADER_VERSION, "the image needs a newer driver to load it");
        DRIVER(INVALID_SOURCE, "the kernel source is not valid");
        DRIVER(FILE_NOT_FOUND, "the file does not exist");
        DRIVER(SHARED_OBJECT_SYMBOL_NOT_FOUND, "a shared object lacks a symbol");
        DRIVER(SHARED_OBJECT_INIT_FAILED, "a shared object failed to start");
        DRIVER(OPERATING_SYSTEM, "a system call failed");
        DRIVER(INVALID_HANDLE, "the handle is not valid");
        DRIVER(ILLEGAL_STATE, "the object is in the wrong state for this call");
        DRIVER(LOSSY_QUERY, "this form of the query would drop information");
        DRIVER(NOT_FOUND, "nothing has that name");
        DRIVER(NOT_READY, "the work is still pending");
        DRIVER(ILLEGAL_ADDRESS, "a kernel touched an invalid address");
        DRIVER(LAUNCH_OUT_OF_RESOURCES, "the launch needs more than the device has");
        DRIVER(LAUNCH_TIMEOUT, "a kernel ran past the time limit");
        DRIVER(LAUNCH_INCOMPATIBLE_TEXTURING, "the launch mixes texturing modes");
        DRIVER(PEER_ACCESS_ALREADY_ENABLED, "peer access is on already");
        DRIVER(PEER_ACCESS_NOT_ENABLED, "peer access is off");
        DRIVER(PRIMARY_CONTEXT_ACTIVE, "the primary context is active already");
        DRIVER(CONTEXT_IS_DESTROYED, "the context was destroyed");
        DRIVER(ASSERT, "an assertion failed in a kernel");
        DRIVER(TOO_MANY_PEERS, "the device has no room for another peer");
        DRIVER(HOST_MEMORY_ALREADY_REGISTERED, "the host range is registered already");
        DRIVER(HOST_MEMORY_NOT_REGISTERED, "the host range is not registered");
        DRIVER(HARDWARE_STACK_ERROR, "a kernel broke or overran its stack");
        DRIVER(ILLEGAL_INSTRUCTION, "a kernel ran an invalid instruction");
        DRIVER(MISALIGNED_ADDRESS, "a kernel used a misaligned address");
        DRIVER(INVALID_ADDRESS_SPACE, "a kernel used an address in the wrong space");
        DRIVER(INVALID_PC, "a kernel jumped to an invalid address");
        DRIVER(LAUNCH_FAILED, "a kernel faulted");
        DRIVER(COOPERATIVE_LAUNCH_TOO_LARGE,
               "the cooperative grid does not fit the device at once");
        DRIVER(TENSOR_MEMORY_LEAK, "a kernel ended while it held tensor memory");
        DRIVER(NOT_PERMITTED, "the call is not allowed here");
        DRIVER(NOT_SUPPORTED, "the driver or the device cannot do this");
        DRIVER(SYSTEM_NOT_READY, "a service that the driver needs is not running");
        DRIVER(SYSTEM_DRIVER_MISMATCH, "the driver library does not match the kernel module");
        DRIVER(COMPAT_NOT_SUPPORTED_ON_DEVICE, "this GPU does not allow a compat library");
        DRIVER(MPS_CONNECTION_FAILED, "MPS could not be reached");
        DRIVER(MPS_RPC_FAILURE, "a request to MPS failed");
        DRIVER(MPS_SERVER_NOT_READY, "the MPS server is not ready");
        DRIVER(MPS_MAX_CLIENTS_REACHED, "MPS has no room for another client");
        DRIVER(MPS_MAX_CONNECTIONS_REACHED, "MPS has no room for another connection");
        DRIVER(MPS_CLIENT_TERMINATED, "MPS ended this client");
        DRIVER(CDP_NOT_SUPPORTED, "dynamic parallelism is not available here");
        DRIVER(CDP_VERSION_MISMATCH, "two versions of dynamic parallelism were mixed");
        DRIVER(STREAM_CAPTURE_UNSUPPORTED, "the call is not allowed during capture");
        DRIVER(STREAM_CAPTURE_INVALIDATED, "an earlier error spoiled the capture");
        DRIVER(STREAM_CAPTURE_MERGE, "the call would join two captures");
        DRIVER(STREAM_CAPTURE_UNMATCHED, "the capture began on another stream");
        DRIVER(STREAM_CAPTURE_UNJOINED, "a stream left the capture and never rejoined");
        DRIVER(STREAM_CAPTURE_ISOLATION, "a dependency would cross the edge of the capture");
        DRIVER(STREAM_CAPTURE_IMPLICIT, "the legacy stream would depend on a capture");
        DRIVER(CAPTURED_EVENT, "the event was last recorded in a capture");
        DRIVER(STREAM_CAPTURE_WRONG_THREAD, "the capture began on another thread");
        DRIVER(TIMEOUT, "the wait ran out of time");
        DRIVER(GRAPH_EXEC_UPDATE_FAILURE, "the graph changed too much to update in place");
        DRIVER(EXTERNAL_DEVICE, "another device reported an error");
        DRIVER(INVALID_CLUSTER_SIZE, "the cluster size does not suit the launch");
        DRIVER(FUNCTION_NOT_LOADED, "the function is not loaded yet");
        DRIVER(INVALID_RESOURCE_TYPE, "the resource is of the wrong type");
        DRIVER(INVALID_RESOURCE_CONFIGURATION, "the resources are too few, or do not suit");
        DRIVER(KEY_ROTATION, "rotating the encryption keys failed");
        DRIVER(STREAM_DETACHED, "the stream's context is gone");
        DRIVER(GRAPH_RECAPTURE_FAILURE, "the recapture does not match the graph");
        DRIVER(FABRIC_NOT_READY, "the GPU fabric is not ready");
        DRIVER(UNKNOWN, "the driver failed and gave no reason");
        OWN(NO_DRIVER, "no NVIDIA driver could be loaded");
        OWN(DRIVER_CONFLICT, "the process holds another driver, or loaded it with other options");
        OWN(LIBRARY_TOO_OLD,
            "the program was built with a newer cudl than the one that it runs on");
        OWN(BAD_SETTING, "an environment variable has a value that cudl cannot use");
        OWN(OUT_OF_HOST_MEMORY, "the host has too little memory");
        OWN(IO, "a file could not be read or written");
        OWN(NO_TOOLKIT, "a part of the CUDA toolkit is not installed");
        OWN(VERSION_MISMATCH, "the toolkit does not suit the driver or the GPU");
        OWN(COMPILE_FAILED, "the source did not compile");
        OWN(LINK_FAILED, "the inputs did not link");
        OWN(TOO_LARGE, "the input is over a limit");
    default:
        return NULL;
    }
}

const char *cudli_status_description(cudl_status status)
{
    const char *name = cudli_status_name(status);
    return name ? name + strlen(name) + 1 : NULL;
}
