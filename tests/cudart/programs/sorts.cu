// Thrust and CUB.
#include "check.h"

#include <algorithm>
#include <cub/device/device_reduce.cuh>
#include <numeric>
#include <thrust/device_vector.h>
#include <thrust/sort.h>
#include <vector>

int main()
{
    std::vector<int> numbers(100000);
    for (size_t i = 0; i < numbers.size(); i++)
        numbers[i] = (int)(i * 7919 % 10007);
    thrust::device_vector<int> on_device(numbers.begin(), numbers.end());
    thrust::sort(on_device.begin(), on_device.end());
    std::vector<int> sorted(numbers.size());
    thrust::copy(on_device.begin(), on_device.end(), sorted.begin());
    std::sort(numbers.begin(), numbers.end());
    EXPECT(sorted == numbers);

    const int *in = thrust::raw_pointer_cast(on_device.data());
    int *sum;
    void *scratch;
    size_t bytes = 0;
    CHECK(cudaMallocManaged(&sum, sizeof *sum));
    CHECK(cub::DeviceReduce::Sum(NULL, bytes, in, sum, (int)numbers.size()));
    CHECK(cudaMalloc(&scratch, bytes));
    CHECK(cub::DeviceReduce::Sum(scratch, bytes, in, sum, (int)numbers.size()));
    CHECK(cudaDeviceSynchronize());
    EXPECT(*sum == std::accumulate(numbers.begin(), numbers.end(), 0));
    printf("ok\n");
}
