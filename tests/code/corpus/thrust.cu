// Sorting, scanning and reducing with Thrust, which brings in most of CUB's device-wide kernels.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

int sort_and_sum(thrust::device_vector<int> &keys, thrust::device_vector<float> &values)
{
    thrust::sort_by_key(keys.begin(), keys.end(), values.begin());
    thrust::inclusive_scan(keys.begin(), keys.end(), keys.begin());
    return thrust::reduce(keys.begin(), keys.end());
}
