// Checks nothing that a kernel computes, so that it also passes on the simulator.
#include "check.h"

__device__ int table[3] = {5, 6, 7};

template <class T> __global__ void scale(T *x, T by)
{
    x[threadIdx.x] *= by + table[0];
}

int main()
{
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess) {
        printf("no GPU: %s\n", cudaGetErrorName(status));
        return 3;
    }
    for (int device = 0; device < count; device++) {
        cudaDeviceProp properties;
        float *x;
        int last = 0;
        CHECK(cudaSetDevice(device));
        CHECK(cudaGetDeviceProperties(&properties, device));
        EXPECT(properties.multiProcessorCount > 1);
        CHECK(cudaMalloc(&x, 32 * sizeof *x));
        CHECK(cudaMemset(x, 0, 32 * sizeof *x));
        CHECK(cudaMemcpyFromSymbol(&last, table, sizeof last, 2 * sizeof last));
        EXPECT(last == 7);
        CHECK(cudaMemcpyToSymbol(table, &device, sizeof device, 2 * sizeof device));
        scale<<<1, 32>>>(x, 2.0f);
        CHECK(cudaGetLastError());
        CHECK(cudaFree(x));
        CHECK(cudaDeviceReset());
        CHECK(cudaDeviceSynchronize());
    }
    printf("ok\n");
}
