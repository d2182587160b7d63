// Built by with-torch, on a machine that has PyTorch.
#include "torch_peer.h"

#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>

namespace cache = c10::cuda::CUDACachingAllocator;

extern "C" const struct torch_peer torch_peer = {
    [](int device) {
        cache::init(c10::cuda::device_count());
        c10::cuda::set_device(device);
    },
    [](size_t bytes, void *stream) {
        return cache::raw_alloc_with_stream(bytes, static_cast<cudaStream_t>(stream));
    },
    [](void *block) { cache::raw_delete(block); },
    [](int device) {
        cache::emptyCache();
        cache::resetPeakStats(device);
    },
    [](int device) -> size_t { return cache::getDeviceStats(device).reserved_bytes[0].peak; },
};
