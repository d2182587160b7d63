/* Reads from a compiler's log which header it could not find, and says where to get that header. */
#ifndef CUDLI_COMPILE_BACKENDS_MISSING_HEADER_H
#define CUDLI_COMPILE_BACKENDS_MISSING_HEADER_H

#include "compile/job.h"

/* The header's name as the #include wrote it, inside the job's log. Empty if the log names none. */
struct cudli_view cudli_missing_header(const struct cudli_job *job);

/* Whether the job's log names a missing header that is one of NVIDIA's. */
bool cudli_missing_header_is_nvidias(const struct cudli_job *job);

/* If so, adds the wheel that holds the header to the log and to the last error. */
void cudli_missing_header_name_wheel(struct cudli_job *job);

#endif
