/* Allocation, pointer attributes, managed memory, pools and IPC. */
#include "suite.h"

#define UNTOUCHED ((void *)8)
#define TOO_MUCH ((size_t)1 << 60)

static void *p;

/* Shows the result of an allocation into `p`, and what became of `p`. */
#define SEE_ALLOCATION(...) (p = UNTOUCHED, see_allocation(#__VA_ARGS__, __VA_ARGS__))
static void see_allocation(const char *what, int status)
{
    say(what, "%d, %s", status, p == UNTOUCHED ? "untouched" : p ? "set" : "null");
}

static void allocation(void)
{
    size_t pitch = 1;
    SEE_ALLOCATION(cudaMalloc(&p, 0));
    SEE_ALLOCATION(cudaMalloc(&p, TOO_MUCH));
    SEE_ALLOCATION(cudaMalloc(&p, 100));
    SEE(cudaFree((char *)p + 4));
    SEE(cudaFreeHost(p));
    SEE(cudaFree(p));
    SEE(cudaFree(p));
    SEE_ALLOCATION(cudaMallocPitch(&p, &pitch, 0, 4));
    SEE(pitch);
    SEE_ALLOCATION(cudaMallocPitch(&p, &pitch, 4, 0));
    SEE_ALLOCATION(cudaMallocPitch(&p, NULL, 4, 4));
    SEE_ALLOCATION(cudaMallocPitch(&p, &pitch, 1 << 20, (size_t)1 << 30));
    SEE_ALLOCATION(cudaMallocPitch(&p, &pitch, 513, 3));
    SEE(pitch);
    SEE(cudaFree(p));

    struct cudaPitchedPtr block = {UNTOUCHED, 1, 1, 1};
    SEE(cudaMalloc3D(&block, (struct cudaExtent){10, 3, 0}));
    say("block", "%d %zu %zu %zu", block.ptr != NULL, block.pitch, block.xsize, block.ysize);
    SEE(cudaMalloc3D(&block, (struct cudaExtent){10, 3, 2}));
    say("block", "%d %zu %zu %zu", block.ptr != NULL, block.pitch, block.xsize, block.ysize);
    SEE(cudaFree(block.ptr));
    SEE(cudaMemGetInfo(&pitch, NULL));
}

static void pinned(void)
{
    static _Alignas(4096) char page[4096];
    unsigned flags = 99;
    void *mapped = NULL;
    SEE_ALLOCATION(cudaMallocHost(&p, 0));
    SEE_ALLOCATION(cudaHostAlloc(&p, 0, 99));
    SEE_ALLOCATION(cudaHostAlloc(&p, 8, 99));
    SEE_ALLOCATION(cudaMallocHost(&p, 8));
    SEE(cudaHostGetFlags(&flags, p));
    SEE(flags);
    SEE(cudaHostGetDevicePointer(&mapped, p, 0) + (mapped == p));
    SEE(cudaHostGetDevicePointer(&mapped, p, 1));
    SEE(cudaFree(p));
    SEE(cudaFreeHost(p));
    SEE(cudaFreeHost(page));
    SEE(cudaHostGetDevicePointer(&mapped, page, 0));
    SEE(cudaHostRegister(page, 0, 0));
    SEE(cudaHostRegister(page, sizeof page, 0x100));
    SEE(cudaHostRegister(page, sizeof page, 0));
    SEE(cudaHostRegister(page, sizeof page, 0));
    SEE(cudaHostUnregister(page));
    SEE(cudaHostUnregister(page));
}

static void describe(const char *what, const void *pointer)
{
    struct cudaPointerAttributes got = {.type = 9, .devicePointer = &got, .hostPointer = &got};
    int status = cudaPointerGetAttributes(&got, pointer);
    say(what, "%d: type %d, device %d, on device %d%d, on host %d%d", status, got.type, got.device,
        got.devicePointer != NULL, got.devicePointer == pointer, got.hostPointer != NULL,
        got.hostPointer == pointer);
}

static void pointers(void)
{
    describe("null", NULL);
    describe("pageable", pattern());
    describe("device", (char *)device_memory(16) + 4);
    DO(cudaMallocHost(&p, 16));
    describe("pinned", (char *)p + 4);
    DO(cudaFreeHost(p));
    DO(cudaMallocManaged(&p, 16, CUDL_MEM_ATTACH_GLOBAL));
    describe("managed", (char *)p + 4);
    DO(cudaFree(p));
    describe("freed", p);
}

static void managed_memory(void)
{
    const struct cudaMemLocation gpu = {CUDL_MEM_LOCATION_TYPE_DEVICE, 0};
    const struct cudaMemLocation no_gpu = {CUDL_MEM_LOCATION_TYPE_DEVICE, 99};
    int value = -9;
    SEE_ALLOCATION(cudaMallocManaged(&p, 0, CUDL_MEM_ATTACH_GLOBAL));
    SEE_ALLOCATION(cudaMallocManaged(&p, 0, 0));
    SEE_ALLOCATION(cudaMallocManaged(&p, 8, 0));
    SEE_ALLOCATION(cudaMallocManaged(&p, 4096, CUDL_MEM_ATTACH_GLOBAL));
    SEE(NEWEST(cudaMemAdvise, _v2)(p, 4096, CUDL_MEM_ADVISE_SET_PREFERRED_LOCATION, gpu));
    SEE(NEWEST(cudaMemAdvise, _v2)(p, 4096, CUDL_MEM_ADVISE_SET_PREFERRED_LOCATION, no_gpu));
    SEE(cudaMemRangeGetAttribute(&value, 4, CUDL_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION, p, 4096));
    SEE(value);
    SEE(NEWEST(cudaMemPrefetchAsync, _v2)(p, 4096, gpu, 0, NULL));
    SEE(NEWEST(cudaMemPrefetchAsync, _v2)(p, 0, gpu, 0, NULL));
    SEE(NEWEST(cudaMemPrefetchAsync, _v2)(p, 4096, no_gpu, 0, NULL));
#if MAJOR == 12
    SEE(cudaMemAdvise(p, 4096, CUDL_MEM_ADVISE_SET_PREFERRED_LOCATION, CUDL_DEVICE_CPU));
    SEE(cudaMemPrefetchAsync(p, 4096, CUDL_DEVICE_CPU, NULL));
    SEE(cudaMemPrefetchAsync(p, 4096, 99, NULL));
#endif
    SEE(cudaStreamAttachMemAsync(NULL, p, 0, CUDL_MEM_ATTACH_HOST));
    SEE(cudaDeviceSynchronize());
    SEE(cudaFree(p));
}

static void pools(void)
{
    struct cudli_pool_properties properties = {.type = CUDL_MEM_ALLOCATION_TYPE_PINNED,
                                               .location = {CUDL_MEM_LOCATION_TYPE_DEVICE, 0}};
    cudaMemPool_t pool = NULL;
    cudaMemPool_t current = NULL;
    uint64_t threshold = 1 << 20;
    SEE_ALLOCATION(cudaMallocAsync(&p, 0, NULL));
    SEE_ALLOCATION(cudaMallocAsync(&p, 64, NULL));
    SEE(cudaFreeAsync(p, NULL));
    SEE(cudaFreeAsync(NULL, NULL));
    SEE(cudaDeviceGetDefaultMemPool(&pool, 99));
    SEE(cudaDeviceGetMemPool(&pool, 99));
    SEE(cudaDeviceGetDefaultMemPool(&pool, 0));
    SEE(cudaDeviceSetMemPool(99, pool));
    SEE(cudaDeviceGetMemPool(&current, 0) + (current == pool));
    SEE(cudaMemPoolDestroy(pool));
    SEE(cudaMemPoolCreate(&pool, (void *)&properties));
    SEE(cudaMemPoolSetAttribute(pool, CUDL_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
    SEE_ALLOCATION(cudaMallocFromPoolAsync_ptsz(&p, 64, pool, NULL));
    SEE(cudaFreeAsync_ptsz(p, NULL));
    SEE(cudaDeviceSynchronize());
    SEE(cudaMemPoolTrimTo(pool, 0));
    SEE(cudaMemPoolDestroy(pool));
}

static void ipc(void)
{
    cudaIpcMemHandle_t memory = {0};
    cudaIpcEventHandle_t event_handle = {0};
    cudaEvent_t event;
    SEE(cudaIpcGetMemHandle(&memory, pattern()));
    SEE(cudaIpcGetMemHandle(&memory, device_memory(16)));
    SEE(cudaIpcOpenMemHandle(&p, memory, CUDL_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    DO(cudaEventCreate(&event));
    SEE(cudaIpcGetEventHandle(&event_handle, event));
    DO(cudaEventDestroy(event));
}

const struct scenario memory_scenarios[] = {
    {"memory/allocation", allocation, false},
    {"memory/pinned", pinned, false},
    {"memory/pointers", pointers, false},
    {"memory/managed", managed_memory, false},
    {"memory/pools", pools, false},
    {"memory/ipc", ipc, false},
    {0},
};
