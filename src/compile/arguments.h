/* The compilers' command lines: what cudl's flags become, and what the user's arguments mean. */
#ifndef CUDLI_COMPILE_ARGUMENTS_H
#define CUDLI_COMPILE_ARGUMENTS_H

#include "job.h"

enum cudli_dialect {
    CUDLI_DIALECT_NVCC, /* NVRTC's too */
    CUDLI_DIALECT_NVVM,
    CUDLI_DIALECT_NVJITLINK,
    CUDLI_DIALECT_PTXAS,
    CUDLI_DIALECT_COUNT,
};

/* Adds a word for each of the job's flags that the dialect has one for. */
void cudli_arguments_add_flags(const struct cudli_job *job, enum cudli_dialect dialect,
                               struct cudli_bytes *arguments);

void cudli_arguments_add_given(const struct cudli_job *job, struct cudli_bytes *arguments);

enum cudli_argument_role {
    CUDLI_ARGUMENT_UNKNOWN, /* it may read or write a file */
    CUDLI_ARGUMENT_PLAIN,   /* its own text is all that it adds */
    CUDLI_ARGUMENT_PLACES,  /* it puts the sources' full paths in the code */
    CUDLI_ARGUMENT_DEFINE,
    CUDLI_ARGUMENT_FOLDER,
    CUDLI_ARGUMENT_PRE_INCLUDE,
};

struct cudli_argument {
    enum cudli_argument_role role;
    const char *text;
    const char *value;
};

/* Reads the user's argument at `*index`, with its value if that is the next one, and moves on. */
bool cudli_arguments_next(const struct cudli_job *job, size_t *index,
                          struct cudli_argument *argument);

#endif
