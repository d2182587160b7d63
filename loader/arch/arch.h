/* What the rest of cudl needs from the table of GPUs, beyond the public <cudl/architecture.h>. */
#ifndef CUDLI_ARCH_ARCH_H
#define CUDLI_ARCH_ARCH_H

#include "targets.h"

#include <cudl/architecture.h>

/* Whether the table has a row for this compute capability, so that no limit is estimated. */
bool cudli_architecture_is_listed(int major, int minor);

/* The SM count of a capability's best-known card. With no such card, an earlier capability's. */
int cudli_architecture_typical_sm_count(int major, int minor);

#endif
