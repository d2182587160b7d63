/*
 * Relates GPU architectures, PTX versions and CUDA releases. These functions need neither the
 * occupancy limits nor the card names, so a static link that calls them takes under 2 kB.
 *
 * An architecture is 86 for sm_86, a PTX version 74 for 7.4, and a CUDA release 11040 for 11.4.
 * A suffix is 'a' or 'f' for a target such as sm_90a or sm_100f, and 0 for a plain target.
 */
#ifndef CUDLI_ARCH_TARGETS_H
#define CUDLI_ARCH_TARGETS_H

/* The first CUDA release whose driver and toolkit know a target. 0 if cudl knows no such target. */
int cudli_arch_first_cuda(int architecture, int suffix);

/* The first PTX version that can name a target. 0 if cudl knows no such target. */
int cudli_arch_first_ptx(int architecture, int suffix);

/*
 * The newest PTX version that a CUDA release reads, or 0 before CUDA 3.0. A release newer than
 * cudl's table is taken to continue the pattern that CUDA 13.n has PTX 9.n.
 */
int cudli_ptx_of_cuda(int cuda_version);

/* The first CUDA release that reads a PTX version. The same pattern continues past the table. */
int cudli_cuda_of_ptx(int ptx_version);

/* The newest CUDA release in cudl's table. */
int cudli_newest_known_cuda(void);

/* The same as cudli_arch_first_cuda() for a target with no suffix. */
static inline int cudli_architecture_since(int architecture)
{
    return cudli_arch_first_cuda(architecture, 0);
}

/*
 * The architecture that the compiler of a CUDA release should target for a GPU: the GPU's own if
 * the compiler supports it, else the highest supported one below it, else 0. A release newer than
 * cudl's table is taken to support every architecture that is missing from the table.
 */
int cudli_toolkit_target(int cuda_version, int architecture);

#endif
