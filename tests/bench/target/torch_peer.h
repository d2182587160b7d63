/* PyTorch's caching allocator behind C calls. The library exports one of these as torch_peer. */
#ifndef BENCH_TORCH_PEER_H
#define BENCH_TORCH_PEER_H

#include <stddef.h>

struct torch_peer {
    void (*start)(int device);
    void *(*allocate)(size_t bytes, void *stream);
    void (*free)(void *block);
    void (*reset)(int device); /* empties the cache and clears the peaks */
    size_t (*peak_reserved)(int device);
};

#endif
