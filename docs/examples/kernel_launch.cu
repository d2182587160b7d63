// An ordinary runtime-API program. Linked with cudl's runtime, it runs on any driver from 11.0:
//
//     nvcc kernel_launch.cu $(pkg-config --libs cudl-cudart13)
#include <cstdio>

__global__ void square(int *x)
{
    x[threadIdx.x] = threadIdx.x * threadIdx.x;
}

int main()
{
    int *x = nullptr;
    cudaError_t status = cudaMallocManaged(&x, 8 * sizeof *x);
    if (status == cudaSuccess) {
        square<<<1, 8>>>(x);
        status = cudaGetLastError();
    }
    if (status == cudaSuccess)
        status = cudaDeviceSynchronize();
    if (status != cudaSuccess) {
        printf("no result: %s\n", cudaGetErrorString(status));
        return 1;
    }
    printf("7 squared is %d\n", x[7]);
    cudaFree(x);
}
