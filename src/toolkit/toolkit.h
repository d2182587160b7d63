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

#endif
