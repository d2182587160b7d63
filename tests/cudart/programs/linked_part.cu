// See linked_main.cu.
__device__ int factor = 3;
__managed__ int result;

__device__ int times_factor(int x)
{
    return x * factor;
}
