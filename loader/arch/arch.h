/* Facts about GPU architectures that the rest of cudl needs, beside <cudl/architecture.h>. */
#ifndef CUDLI_ARCH_ARCH_H
#define CUDLI_ARCH_ARCH_H

#include <cudl/architecture.h>

/* Whether the table has a row for this compute capability, so that no limit is estimated. */
bool cudli_architecture_is_listed(int major, int minor);

/* The SMs of the best-known card of a capability, or of the nearest earlier one. */
int cudli_architecture_typical_sm_count(int major, int minor);

/* The first version that knows an architecture, or 0 if cudl knows of none. */
int cudli_architecture_since(int architecture);

/*
 * The architecture that a compiler of CUDA `version` should target for a GPU of `architecture`:
 * that one if it knows it, else the highest below it that it knows, else 0. It loads no compiler.
 * A version newer than cudl is taken to know every architecture that cudl does not.
 */
int cudli_toolkit_target(int version, int architecture);

#endif
