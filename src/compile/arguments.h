/* Builds the compilers' command lines, and tells what the user's own arguments do. */
#ifndef CUDLI_COMPILE_ARGUMENTS_H
#define CUDLI_COMPILE_ARGUMENTS_H

#include "job.h"

/* Each tool spells the same options in its own way. */
enum cudli_dialect {
    CUDLI_DIALECT_NVCC, /* NVRTC's too */
    CUDLI_DIALECT_NVVM,
    CUDLI_DIALECT_NVJITLINK,
    CUDLI_DIALECT_COUNT,
};

/* Each cudli_arguments_add_*() function appends to the string list `arguments`. */

/* Appends the tool's option for each of the job's CUDL_COMPILE_* flags that it has one for. */
void cudli_arguments_add_flags(const struct cudli_job *job, enum cudli_dialect dialect,
                               struct cudli_bytes *arguments);

/* Appends the user's arguments as they are. */
void cudli_arguments_add_given(const struct cudli_job *job, struct cudli_bytes *arguments);

/*
 * Appends the flags, and the user's arguments if the source is PTX, as ptxas spells them and each
 * after `prefix`. The user cannot know which assembler runs, so nvJitLink's spellings count too.
 */
void cudli_arguments_add_for_assembler(const struct cudli_job *job, const char *prefix,
                                       struct cudli_bytes *arguments);

/* What an argument means for the cache. */
enum cudli_argument_role {
    CUDLI_ARGUMENT_UNKNOWN, /* it may read or write a file */
    CUDLI_ARGUMENT_PLAIN,   /* its effect depends on its own text alone */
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

/*
 * Reads the user's argument at `*index`, and moves `*index` past it and past any separate value.
 * Returns false after the last argument.
 */
bool cudli_arguments_next(const struct cudli_job *job, size_t *index,
                          struct cudli_argument *argument);

#endif
