// CUB's block-wide algorithms.
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>

extern "C" __global__ void sort_and_scan(unsigned *data, int first_bit, int last_bit)
{
    using Sort = cub::BlockRadixSort<unsigned, 128, 2>;
    using Scan = cub::BlockScan<unsigned, 128>;
    __shared__ union {
        Sort::TempStorage sort;
        Scan::TempStorage scan;
    } storage;
    unsigned items[2] = {data[threadIdx.x], data[threadIdx.x + 128]};
    Sort(storage.sort).Sort(items, first_bit, last_bit);
    __syncthreads();
    Scan(storage.scan).InclusiveSum(items[0] + items[1], data[threadIdx.x]);
}
