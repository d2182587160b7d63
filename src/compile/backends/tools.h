/* NVIDIA's compilers and linkers. Each call that runs one fills the job's result. */
#ifndef CUDLI_COMPILE_BACKENDS_TOOLS_H
#define CUDLI_COMPILE_BACKENDS_TOOLS_H

#include "compile/job.h"

/* Loads a library of the job's toolkit for good: none of them can be unloaded safely. */
cudl_status cudli_tool_load(struct cudli_job *job, cudl_toolkit_part part, void **library);

/* The version to bind a library by. One that is unknown counts as the newest. */
int cudli_tool_version(const struct cudli_job *job, cudl_toolkit_part part);

/* Adds what a pair of calls such as nvrtcGetPTXSize() and nvrtcGetPTX() gives. */
int cudli_tool_fetch(int (*get_size)(void *, size_t *), int (*get)(void *, char *), void *handle,
                     bool text, struct cudli_bytes *bytes);

/* Puts `name` in the log wherever an assembler calls that PTX `alias`. */
void cudli_tool_name_ptx(struct cudli_job *job, const char *alias, const char *name);

/*
 * Runs `arguments` as a command in a scratch `folder`, and adds what it prints to the log. If it
 * succeeds, adds the file `product` to `output`.
 */
cudl_status cudli_tool_run(struct cudli_job *job, const struct cudli_bytes *arguments,
                           const char *folder, const char *product, struct cudli_bytes *output);

/* Calls `work` with a scratch folder. */
cudl_status cudli_tool_in_scratch(struct cudli_job *job,
                                  cudl_status (*work)(struct cudli_job *, const char *folder));

/* Writes the file `name` under `folder`. */
cudl_status cudli_tool_write(const struct cudli_job *job, const char *folder, const char *name,
                             const struct cudli_bytes *bytes, char path[CUDLI_PATH_MAX]);

cudl_status cudli_nvrtc_compile(struct cudli_job *job);
cudl_status cudli_nvcc_compile(struct cudli_job *job);
cudl_status cudli_nvvm_compile(struct cudli_job *job);

/* Finds a toolkit for NVVM IR, and settles the job's libdevice. */
cudl_status cudli_nvvm_find(struct cudli_job *job);

/* Picks libdevice's file for an architecture; `place` is that file or its folder. */
cudl_status cudli_libdevice_find(const char *caller, const char *place, int architecture,
                                 char path[CUDLI_PATH_MAX]);

/* The job's libdevice. A file is read once, and its bytes last as long as the process. */
cudl_status cudli_libdevice_read(struct cudli_job *job, struct cudli_view *bitcode);

/* Whether the toolkit has a ptxas, and no nvJitLink that would be used in its place. */
bool cudli_ptxas_find(const struct cudli_job *job, char path[CUDLI_PATH_MAX]);

/* Turns the PTX in the result into a cubin, or leaves it if that is allowed and no tool can. */
cudl_status cudli_assemble(struct cudli_job *job);

/* These link `inputs`. `own` tells that the options' arguments are meant for the linker. */
cudl_status cudli_nvjitlink_link(struct cudli_job *job, const struct cudli_input *inputs,
                                 size_t count, bool own);
cudl_status cudli_driver_link(struct cudli_job *job, const struct cudli_input *inputs,
                              size_t count);

#endif
