/* A program that knows nothing of cudl. Every build file in this folder builds it as for a toolkit.
 */
#include <cuda.h>
#include <nvml.h>
#include <nvrtc.h>
#include <stdio.h>

int main(void)
{
    CUcontext context;
    unsigned count;
    CUresult result = cuInit(0);
    if (result != CUDA_SUCCESS)
        return printf("no GPU: error %d\n", (int)result) > 0;
    if (cuCtxCreate(&context, NULL, 0, 0) || nvmlInit() || nvmlDeviceGetCount(&count) ||
        !nvrtcGetErrorString(NVRTC_SUCCESS))
        return 2;
    printf("CUDA %d sees %u devices\n", CUDA_VERSION / 1000, count);
    return 0;
}
