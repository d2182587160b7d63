/* What the mock libcudart shows to tests, as its export "mock_state". */
#ifndef TEST_RUNTIME_MOCK_H
#define TEST_RUNTIME_MOCK_H

#include <cudl/types.h>

/* The mock runs a kernel by calling its host address. */
typedef void mock_kernel(cudl_dim3 grid, cudl_dim3 block, unsigned shared_bytes, void **arguments);

struct mock_state {
    /* Set by tests. */
    mock_kernel *kernel; /* the one that it knows */
    int next_failure;    /* of cudaGetDeviceCount */

    /* The arguments of the latest call that had such a one. */
    cudl_stream stream;
    cudl_event event;
    unsigned flags;
    int priority;
    int prefetched_to;
    int properties_size;
    unsigned char wanted[1032];

    bool initialised;
    bool peer_enabled;
    int objects;
    int device;
    int dynamic_shared;
    unsigned device_flags;
    size_t limits[4];
    void *registered;
};

#endif
