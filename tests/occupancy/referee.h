/* What referee.c, built against one release of cuda_occupancy.h, offers to the sweep. */
#ifndef TEST_OCCUPANCY_REFEREE_H
#define TEST_OCCUPANCY_REFEREE_H

#include <cudl/occupancy.h>

struct verdict {
    int blocks;
    unsigned limiters;
    int bounds[4]; /* the first four CUDL_BOUND_* */
    int partitioned_caching;
    int block_registers;
    int block_shared;
    int best_block_size;
    int min_grid_size;
    bool has_room;
    int blocks_at_room; /* its own count, given that room */
    size_t room;        /* dynamic bytes for `wanted` blocks */
};

/* False if the header does not know the device. */
typedef bool referee_fn(const cudl_architecture *sm, const cudl_kernel_needs *needs, int block_size,
                        int wanted, struct verdict *verdict);

#endif
