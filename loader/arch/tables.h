/*
 * The arrays that write_tables.py generates from gpus.tsv and releases.tsv, each oldest first.
 * To look something up, call the functions of targets.h and arch.h.
 */
#ifndef CUDLI_ARCH_TABLES_H
#define CUDLI_ARCH_TABLES_H

#include <cudl/architecture.h>

/* An architecture that PTX can name in its .target directive. */
struct cudli_target_row {
    uint16_t architecture; /* 86 for compute capability 8.6 */
    uint16_t first_cuda;   /* the first CUDA release that knows the architecture */
    uint8_t last_toolkit;  /* the last major version that compiles for it; 0 if none dropped it */
    uint8_t first_ptx;     /* the first PTX version that has the target, as 71 for 7.1 */
    char suffixes[4];      /* "af" if targets such as sm_100a and sm_100f exist */
};

struct cudli_release_row {
    uint16_t cuda; /* 11040 for CUDA 11.4 */
    uint8_t ptx;   /* the newest PTX version that the release reads */
};

struct cudli_card_row {
    const char *name;
    uint16_t architecture;
    uint16_t sm_count; /* 0 if cards of this name differ, or no figure is published */
};

extern const struct cudli_target_row cudli_target_rows[];
extern const size_t cudli_target_rows_count;
extern const struct cudli_release_row cudli_release_rows[];
extern const size_t cudli_release_rows_count;
extern const struct cudl_architecture cudli_limit_rows[];
extern const size_t cudli_limit_rows_count;
extern const struct cudli_card_row cudli_card_rows[];
extern const size_t cudli_card_rows_count;

#endif
