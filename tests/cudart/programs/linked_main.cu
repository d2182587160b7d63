// With linked_part.cu: relocatable device code. -DNESTED adds a launch from the device.
#include "check.h"

extern __device__ int factor;
extern __managed__ int result;
__device__ int times_factor(int x);

__global__ void compute(int x)
{
    result = times_factor(x);
}

__global__ void launch_from_device(int x)
{
#ifdef NESTED
    compute<<<1, 1>>>(x);
#else
    result = times_factor(x);
#endif
}

int main()
{
    int value = 0;
#ifdef NESTED
    if (!driver_has(CUDART_VERSION / 1000 * 1000, "this toolkit's device runtime"))
        return 0;
#endif
    CHECK(cudaMemcpyFromSymbol(&value, factor, sizeof value));
    EXPECT(value == 3);
    compute<<<1, 1>>>(5);
    CHECK(cudaDeviceSynchronize());
    EXPECT(result == 15);
    launch_from_device<<<1, 1>>>(7);
    CHECK(cudaDeviceSynchronize());
    EXPECT(result == 21);
    printf("ok\n");
}
