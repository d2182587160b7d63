/* cudl's own list of result codes. Both calls give NULL for a code that is not on it. */
#ifndef CUDLI_STATUS_NAMES_H
#define CUDLI_STATUS_NAMES_H

#include <cudl/status.h>

const char *cudli_status_name(cudl_status status);
const char *cudli_status_description(cudl_status status);

#endif
