/* Runs NVIDIA's compilers and linkers. Each function that runs one fills the job's result. */
#ifndef CUDLI_COMPILE_BACKENDS_TOOLS_H
#define CUDLI_COMPILE_BACKENDS_TOOLS_H

#include "compile/job.h"

/* ---- tools.c: what the backends share ---- */

/*
 * Loads a library of the job's toolkit. It stays loaded for the life of the process, because
 * NVIDIA's compilers cannot be unloaded safely.
 */
cudl_status cudli_tool_load(struct cudli_job *job, cudl_toolkit_part part, void **library);

/* The version to bind a library's functions by. An unknown version counts as the newest. */
int cudli_tool_version(const struct cudli_job *job, cudl_toolkit_part part);

/*
 * Appends what a pair of functions such as nvrtcGetPTXSize() and nvrtcGetPTX() returns. For `text`
 * the final NUL is left out. Returns the library's error code.
 */
int cudli_tool_fetch(int (*get_size)(void *, size_t *), int (*get)(void *, char *), void *handle,
                     bool text, struct cudli_bytes *bytes);

/* An assembler's messages call its input `alias`. Puts the user's `name` there in the log. */
void cudli_tool_name_ptx(struct cudli_job *job, const char *alias, const char *name);

/*
 * Runs the string list `command` with the temporary `folder`, and appends what it prints to the
 * log. If the command succeeds, appends the file `product` to `output`.
 */
cudl_status cudli_tool_run(struct cudli_job *job, const struct cudli_bytes *command,
                           const char *folder, const char *product, struct cudli_bytes *output);

/* Calls `work` with a new temporary folder, and removes the folder afterwards. */
cudl_status cudli_tool_in_temporary_folder(struct cudli_job *job,
                                           cudl_status (*work)(struct cudli_job *job,
                                                               const char *folder));

/* Writes the file `name` under `folder`, and stores its whole path in `path`. */
cudl_status cudli_tool_write(const struct cudli_job *job, const char *folder, const char *name,
                             const struct cudli_bytes *bytes, char path[CUDLI_PATH_MAX]);

/* ---- Compilers ---- */

cudl_status cudli_nvrtc_compile(struct cudli_job *job);
cudl_status cudli_nvcc_compile(struct cudli_job *job);
cudl_status cudli_nvvm_compile(struct cudli_job *job);

/* Finds a toolkit for NVVM IR, and sets the job's `libdevice` and `ptxas`. */
cudl_status cudli_nvvm_find(struct cudli_job *job);

/* Picks libdevice's file for an architecture. `place` is that file or its folder. */
cudl_status cudli_libdevice_find(const char *caller, const char *place, int architecture,
                                 char path[CUDLI_PATH_MAX]);

/* The job's libdevice. A file is read once, and its bytes last until cudl is unloaded. */
cudl_status cudli_libdevice_read(struct cudli_job *job, struct cudli_view *bitcode);

/* ---- Assemblers ---- */

/* Chooses the toolkit that assembles PTX of CUDA `release`. The job may be left with none. */
void cudli_assembler_find(struct cudli_job *job, int release);

/* Sets the job's `ptxas` if its toolkit has that program. */
void cudli_ptxas_find(struct cudli_job *job);

/* Turns the PTX in the result into a cubin. It stays PTX if no tool fits and the options allow. */
cudl_status cudli_assemble(struct cudli_job *job);

/*
 * Assembles `ptx` as a whole program, with the assembler inside the toolkit's NVRTC. Returns false,
 * and changes nothing, if that NVRTC cannot. The second function is the part that calls NVRTC.
 */
bool cudli_assemble_with_nvrtc(struct cudli_job *job, const char *ptx);
bool cudli_nvrtc_assemble(struct cudli_job *job, const char *ptx);

/* ---- Linkers ---- */

enum cudli_link_mode {
    CUDLI_LINK_ASSEMBLE, /* the one input is PTX, and the user's arguments are an assembler's */
    CUDLI_LINK_PLAIN,
    CUDLI_LINK_OPTIMIZE, /* some input is LTO-IR */
};

cudl_status cudli_nvjitlink_link(struct cudli_job *job, const struct cudli_input *inputs,
                                 size_t count, enum cudli_link_mode mode);
cudl_status cudli_driver_link(struct cudli_job *job, const struct cudli_input *inputs,
                              size_t count);

#endif
