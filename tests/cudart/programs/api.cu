// Checks what kernels compute, across the runtime API.
#include "check.h"

#include <cooperative_groups.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

__constant__ int offset;
__device__ int total = 100;
__managed__ int shared_with_host = 7;

__global__ void add(int *x, int by)
{
    x[blockIdx.x * blockDim.x + threadIdx.x] += by + offset;
}

__global__ void bump()
{
    total++;
    shared_with_host *= 2;
}

static int read_int(const int *address)
{
    int value = -1;
    CHECK(cudaMemcpy(&value, address, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

static int *zeros(size_t count)
{
    int *x;
    CHECK(cudaMalloc(&x, count * sizeof *x));
    CHECK(cudaMemset(x, 0, count * sizeof *x));
    CHECK(cudaDeviceSynchronize());
    return x;
}

static void variables()
{
    int value = 0;
    EXPECT(shared_with_host == 7);
    shared_with_host = 8;
    bump<<<1, 1>>>();
    CHECK(cudaMemcpyFromSymbol(&value, total, sizeof value));
    EXPECT(value == 101 && shared_with_host == 16);
    CHECK(cudaMemcpyFromSymbol(&value, shared_with_host, sizeof value));
    EXPECT(value == 16);

    int *x = zeros(1);
    CHECK(cudaMemcpyToSymbol(offset, &value, sizeof value));
    add<<<1, 1>>>(x, 1);
    EXPECT(read_int(x) == 17);
    CHECK(cudaDeviceReset());
    bump<<<1, 1>>>();
    CHECK(cudaMemcpyFromSymbol(&value, total, sizeof value));
    EXPECT(value == 101);
}

__global__ void sample(cudaTextureObject_t texture, cudaSurfaceObject_t surface, float *out)
{
    *out = tex2D<float>(texture, 1.0f, 0.5f);
    surf2Dwrite(42.0f, surface, sizeof(float), 1);
}

static void textures()
{
    float texels[2][2] = {{2, 4}, {6, 8}};
    float *out;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {};
    cudaTextureDesc sampler = {};
    cudaTextureObject_t texture;
    cudaSurfaceObject_t surface;
    cudaArray_t &array = resource.res.array.array;
    sampler.filterMode = cudaFilterModeLinear;
    CHECK(cudaMallocManaged(&out, sizeof *out));
    CHECK(cudaMallocArray(&array, &format, 2, 2, cudaArraySurfaceLoadStore));
    CHECK(cudaMemcpy2DToArray(array, 0, 0, texels, 8, 8, 2, cudaMemcpyHostToDevice));
    CHECK(cudaCreateTextureObject(&texture, &resource, &sampler, NULL));
    CHECK(cudaCreateSurfaceObject(&surface, &resource));
    sample<<<1, 1>>>(texture, surface, out);
    CHECK(cudaMemcpy2DFromArray(texels, 8, array, 0, 0, 8, 2, cudaMemcpyDeviceToHost));
    EXPECT(*out == 3 && texels[1][1] == 42);
    CHECK(cudaDestroyTextureObject(texture));
    CHECK(cudaDestroySurfaceObject(surface));
    CHECK(cudaFreeArray(array));
    CHECK(cudaFree(out));
}

static void graphs()
{
    int *x = zeros(64);
    int by = 100;
    void *arguments[] = {&x, &by};
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaGraphNode_t node;
    cudaKernelNodeParams params;
    size_t count = 1;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    add<<<2, 32, 0, stream>>>(x, 3);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));
    CHECK(cudaGraphLaunch(exec, stream));
    CHECK(cudaGraphGetNodes(graph, &node, &count));
    CHECK(cudaGraphKernelNodeGetParams(node, &params));
    EXPECT(params.func == (void *)add);
    params.kernelParams = arguments;
    CHECK(cudaGraphExecKernelNodeSetParams(exec, node, &params));
    CHECK(cudaGraphLaunch(exec, stream));
    CHECK(cudaStreamSynchronize(stream));
    EXPECT(read_int(x + 63) == 103);
    CHECK(cudaGraphExecDestroy(exec));
    CHECK(cudaGraphDestroy(graph));
    CHECK(cudaStreamDestroy(stream));
    CHECK(cudaFree(x));
}

__global__ void sum_across_blocks(int *x)
{
    extern __shared__ int large[];
    large[15000] = 1;
    atomicAdd(x, large[15000]);
    cooperative_groups::this_grid().sync();
    x[1] = x[0];
}

static void cooperative_launch()
{
    int *x = zeros(2);
    void *arguments[] = {&x};
    int grid = 0;
    int block = 0;
    CHECK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, add));
    EXPECT(grid > 0 && block >= 32);
    CHECK(cudaFuncSetAttribute(sum_across_blocks, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               61000));
    CHECK(cudaLaunchCooperativeKernel((void *)sum_across_blocks, 4, 32, arguments, 61000));
    EXPECT(read_int(x + 1) == 128);
    cudaLaunchConfig_t config = {1, 1, 0, NULL, NULL, 0};
    CHECK(cudaLaunchKernelEx(&config, add, x, 2));
    EXPECT(read_int(x) == 130);
    CHECK(cudaFree(x));
}

static void *launch_many(void *x)
{
    for (int i = 0; i < 200; i++)
        add<<<1, 1, 0, cudaStreamPerThread>>>((int *)x, 1);
    CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    return NULL;
}

static void threads()
{
    pthread_t ids[4];
    int *x = zeros(4);
    for (int i = 0; i < 4; i++)
        pthread_create(&ids[i], NULL, launch_many, x + i);
    for (int i = 0; i < 4; i++) {
        pthread_join(ids[i], NULL);
        EXPECT(read_int(x + i) == 200);
    }
    CHECK(cudaFree(x));
}

static void pools()
{
    int *x;
    if (!driver_has(11020, "memory pools"))
        return;
    CHECK(cudaMallocAsync(&x, sizeof *x, 0));
    CHECK(cudaMemsetAsync(x, 0, sizeof *x));
    add<<<1, 1>>>(x, 9);
    EXPECT(read_int(x) == 9);
    CHECK(cudaFreeAsync(x, 0));
}

static int add_in_other_process(int input)
{
    cudaIpcMemHandle_t handle;
    void *x;
    if (read(input, &handle, sizeof handle) != sizeof handle)
        return 1;
    CHECK(cudaIpcOpenMemHandle(&x, handle, cudaIpcMemLazyEnablePeerAccess));
    add<<<1, 1>>>((int *)x, 11);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaIpcCloseMemHandle(x));
    return 0;
}

static void ipc(int output)
{
    int *x = zeros(1);
    int status = -1;
    cudaIpcMemHandle_t handle;
    CHECK(cudaIpcGetMemHandle(&handle, x));
    EXPECT(write(output, &handle, sizeof handle) == sizeof handle);
    wait(&status);
    EXPECT(status == 0 && read_int(x) == 11);
    CHECK(cudaFree(x));
}

int main()
{
    int ends[2];
    EXPECT(pipe(ends) == 0);
    if (fork() == 0) {
        close(ends[1]);
        return add_in_other_process(ends[0]);
    }
    variables();
    textures();
    graphs();
    cooperative_launch();
    threads();
    pools();
    ipc(ends[1]);
    printf("ok\n");
}
