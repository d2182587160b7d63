/* Toolkit discovery, as the rest of cudl sees it. Paths come from the calls in <cudl/toolkit.h>. */
#ifndef CUDLI_TOOLKIT_H
#define CUDLI_TOOLKIT_H

#include <cudl/toolkit.h>

/*
 * cudl_toolkit_find(), with `caller` at the start of its messages. Each part that is looked for
 * costs system calls, so a caller in a hurry sets `skipped` to all that it will not use.
 */
cudl_status cudli_toolkit_find(const char *caller, const cudl_toolkit_options *options,
                               cudl_toolkit **toolkit);

/*
 * The architecture that a compiler of CUDA `version` should target for a GPU of `architecture`:
 * that one if it knows it, else the highest below it that it knows, else 0. It loads no compiler.
 * A version newer than cudl is taken to know every architecture that cudl does not.
 */
int cudli_toolkit_target(int version, int architecture);

#endif
