/*
 * NVRTC cannot read a header that starts with a byte-order mark, or whose lines end with carriage
 * returns alone. It gets a clean copy of each such header from memory.
 */
#ifndef CUDLI_COMPILE_BACKENDS_BOM_HEADERS_H
#define CUDLI_COMPILE_BACKENDS_BOM_HEADERS_H

#include "compile/job.h"

/*
 * Appends the headers in memory that replace such files to the string lists `names` and `texts`.
 * `notes` gets a line about each file that cannot be replaced.
 */
void cudli_bom_headers_add(const struct cudli_job *job, struct cudli_bytes *names,
                           struct cudli_bytes *texts, struct cudli_bytes *notes);

#endif
