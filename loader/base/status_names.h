/* cudl's own list of result codes. The first two functions return NULL for a code that is not on
 * it. */
#ifndef CUDLI_BASE_STATUS_NAMES_H
#define CUDLI_BASE_STATUS_NAMES_H

#include <cudl/status.h>

const char *cudli_status_name(cudl_status status);
const char *cudli_status_description(cudl_status status);

/* Generated. Returns the name of a driver's code, then a NUL and its meaning; or NULL. */
const char *cudli_driver_result_text(int code);

/* Returns the name or the description of a code that is not on the list, or NULL. */
typedef const char *cudli_status_fallback(cudl_status status, bool description);

/* The loader calls this, so that a program that loads no driver does not link the loader. */
void cudli_status_set_fallback(cudli_status_fallback *describe);

#endif
