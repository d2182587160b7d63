// A runtime-API program that prints the sum of the first 256 squares, which is 5559680.
#include <cstdio>

__global__ void add_square(int *sum)
{
    atomicAdd(sum, threadIdx.x * threadIdx.x);
}

int main()
{
    int *sum;
    int result = 0;
    cudaMalloc(&sum, sizeof *sum);
    cudaMemset(sum, 0, sizeof *sum);
    add_square<<<1, 256>>>(sum);
    cudaError_t error = cudaGetLastError();
    cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost);
    printf("%d %s\n", result, cudaGetErrorName(error));
    return error != cudaSuccess;
}
