// cuBLAS, which holds a runtime of its own, on this program's pointers and streams.
#include "check.h"

#include <cublas_v2.h>

__global__ void fill(float *x, float value)
{
    x[threadIdx.x] = value;
}

static void multiply()
{
    const float one = 1;
    float *a, *c, corner = 0;
    cudaStream_t stream;
    cublasHandle_t blas;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaMalloc(&a, 256 * sizeof *a));
    CHECK(cudaMalloc(&c, 256 * sizeof *c));
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    EXPECT(!cublasCreate(&blas) && !cublasSetStream(blas, stream));
    fill<<<1, 256, 0, stream>>>(a, 2);
    fill<<<1, 256, 0, stream>>>(c, 1);
    for (int captured = 0; captured < 2; captured++) {
        if (captured)
            CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        EXPECT(!cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 16, 16, 16, &one, a, 16, a, 16, &one, c,
                            16));
    }
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));
    CHECK(cudaGraphLaunch(exec, stream));
    CHECK(cudaMemcpyAsync(&corner, c + 255, sizeof corner, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    EXPECT(corner == 1 + 2 * 64);
    EXPECT(!cublasDestroy(blas));
}

int main()
{
    multiply();
    CHECK(cudaDeviceReset());
    multiply();
    printf("ok\n");
}
