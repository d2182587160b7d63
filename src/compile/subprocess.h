/* Runs a program, such as nvcc or ptxas, with a private temporary folder. */
#ifndef CUDLI_COMPILE_SUBPROCESS_H
#define CUDLI_COMPILE_SUBPROCESS_H

#include "base/files.h"

/* ".exe" on Windows, and "" elsewhere. */
extern const char cudli_program_suffix[];

/* nvcc starts its tools through a shell, which acts on these characters even inside quotes. */
extern const char cudli_shell_letters[];

/* Whether nvcc's host compiler has -iquote. Microsoft's has not. */
extern const bool cudli_host_compiler_has_iquote;

/* Whether NVRTC has --modify-stack-limit. Windows has no such limit to modify. */
extern const bool cudli_nvrtc_has_stack_option;

/*
 * Spells `path` so that NVRTC can open it. On Windows NVRTC reads no UTF-8, so the result there is
 * another name for the same place, with a ? for each byte that has no such spelling.
 */
void cudli_path_for_compiler(const char *path, char spelling[CUDLI_PATH_MAX]);

/*
 * Makes a folder, passes it to `work`, and removes it with all that it holds. SIGINT, SIGTERM and
 * SIGHUP are held back on this thread until then. Returns an errno if no folder can be made.
 */
int cudli_with_temporary_folder(void (*work)(const char *folder, void *user), void *user);

/*
 * Runs the program at `arguments[0]`, with no shell and no input, and waits for it. Its temporary
 * files go to `folder`, and all that it prints to the file `log`. Returns 0 or an errno, which is
 * ECHILD if the program has ended and its exit status is lost. If a signal ended the program,
 * `exit_status` is minus its number.
 */
int cudli_subprocess_run(const char *const *arguments, const char *folder, const char *log,
                         int *exit_status);

#endif
