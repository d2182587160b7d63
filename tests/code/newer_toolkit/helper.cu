// bmsk, which CUB uses too, is newer than the drivers before CUDA 11.6. The mask here is 3.
__device__ int triple_plus_one(int x)
{
    int three;
    asm("bmsk.clamp.b32 %0, 0, 2;" : "=r"(three));
    return three * x + 1;
}
