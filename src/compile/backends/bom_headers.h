/* NVRTC rejects a file that starts with a byte-order mark, so it gets a tidy copy from memory. */
#ifndef CUDLI_COMPILE_BACKENDS_BOM_HEADERS_H
#define CUDLI_COMPILE_BACKENDS_BOM_HEADERS_H

#include "compile/job.h"

/*
 * Adds the names and texts, as words, of headers in memory that stand in for the job's marked
 * files. Gives whether there are any. `notes` gets a line on each file that can have none.
 */
bool cudli_bom_headers_add(const struct cudli_job *job, struct cudli_bytes *names,
                           struct cudli_bytes *texts, struct cudli_bytes *notes);

#endif
