/* Toolkit discovery, as the rest of cudl sees it. Paths come from the calls in <cudl/toolkit.h>. */
#ifndef CUDLI_TOOLKIT_TOOLKIT_H
#define CUDLI_TOOLKIT_TOOLKIT_H

#include "arch/arch.h"

#include <cudl/toolkit.h>

/*
 * cudl_toolkit_find(), with `caller` at the start of its messages. Each part that is looked for
 * costs system calls, so a caller in a hurry sets `skipped` to all that it will not use.
 */
cudl_status cudli_toolkit_find(const char *caller, const cudl_toolkit_options *options,
                               cudl_toolkit **toolkit);

/* cudli_toolkit_find() on the current stack, which must have 128 kB to spare. */
cudl_status cudli_toolkit_find_here(const char *caller, const cudl_toolkit_options *options,
                                    cudl_toolkit **toolkit);

/*
 * Returns the first toolkit that suits and that `accept` returns true for, or NULL. A failure costs
 * no second search, because nothing explains it. `accept` may be NULL. The search runs on the
 * current stack, which must have 128 kB to spare.
 */
cudl_toolkit *cudli_toolkit_find_if(const cudl_toolkit_options *options,
                                    bool (*accept)(const cudl_toolkit *toolkit, const void *user),
                                    const void *user);

#endif
