/* What the user asked `cudl occupancy` for. */
#ifndef CLI_OCCUPANCY_REQUEST_H
#define CLI_OCCUPANCY_REQUEST_H

#include <cudl/occupancy.h>

enum {
    MOST_ARCHITECTURES = 128,
    MOST_GROUPS = 256,
    NOT_GIVEN = -1,
};

struct request {
    cudl_architecture architectures[MOST_ARCHITECTURES];
    size_t architecture_count;
    bool all;              /* --arch all */
    int device;            /* or NOT_GIVEN */
    char device_name[256]; /* empty unless the architecture was read from a device */
    int sm_count;          /* or 0 */

    /* --regs, --smem and --barriers. Each overrides a build log's figure, unless it is NOT_GIVEN.
     */
    int registers;
    int64_t static_shared;
    int barriers;
    cudl_kernel_needs needs; /* the other options that describe the kernel */

    int block_size;   /* 0 to have one recommended */
    int cluster_size; /* or 0 */
    int groups[MOST_GROUPS];
    size_t group_count;

    /* --log, --kernel and --plot. Each is NULL if not given. */
    const char *log_path;
    const char *kernel_part;
    const char *plot_path;
    bool list_gpus;
    bool json;
};

/* Reads the command line. On wrong usage it prints why, and returns false. */
bool request_read(int argc, char **argv, struct request *request);

#endif
