// Each thread writes 3 * i + 1. With -DSPLIT, that sum comes from helper.cu, through a link.
#ifdef SPLIT
extern __device__ int triple_plus_one(int x);
#else
#include "helper.cu"
#endif

extern "C" __global__ void fill(int *out)
{
    out[threadIdx.x] = triple_plus_one(threadIdx.x);
}
