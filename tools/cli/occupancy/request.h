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
    char device_name[256]; /* set once the one architecture is a device's */
    int sm_count;          /* or 0 */

    /* Each of these three overrides a log, unless NOT_GIVEN. */
    int registers;
    int64_t static_shared;
    int barriers;
    cudl_kernel_needs needs; /* all else */

    int block_size;   /* 0 to have one recommended */
    int cluster_size; /* or 0 */
    int groups[MOST_GROUPS];
    size_t group_count;

    const char *log_path;    /* or NULL */
    const char *kernel_part; /* likewise */
    const char *plot_path;   /* likewise */
    bool json;
};

/* On wrong usage it says why, and gives false. */
bool request_read(int argc, char **argv, struct request *request);

#endif
