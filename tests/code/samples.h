/* Device code for the tests: the rows of constructs.tsv, and small fatbins and cubins. */
#ifndef TEST_CODE_SAMPLES_H
#define TEST_CODE_SAMPLES_H

#include "support.h"

#include "code/carry.h"

#include <stdio.h>

struct construct {
    char name[40];
    int target;
    int since; /* PTX versions: 76 for 7.6 */
    int lowest;
    char code[600];
};

/* The rows of constructs.tsv, which are static. */
const struct construct *constructs(size_t *count);

/* The construct in its kernel, as PTX of `version`. The caller frees it, like all below. */
struct cudli_bytes construct_ptx(const struct construct *construct, int version);

/* PTX with one kernel, `fill`, which stores 3 at its one parameter by way of `statement`. */
struct cudli_bytes kernel_ptx(int version, const char *target, const char *statement);

/* A cubin with no code, and the header that the assembler of CUDA `release` writes. */
struct cudli_bytes empty_cubin(int architecture, int release);

/* Appends an entry with options to `fatbin`, as nvcc would. Each frees its code. */
void add_ptx(struct cudli_bytes *fatbin, struct cudli_bytes ptx, enum cudli_packing packing);
void add_cubin(struct cudli_bytes *fatbin, struct cudli_bytes cubin, enum cudli_packing packing);

#define SAMPLE_OPTIONS "-maxrregcount=24"

/* Skips the test on a system that has no libzstd. */
void need_zstd(void);

#endif
