/* Running a program in the company of a private temporary folder. */
#ifndef CUDLI_COMPILE_SUBPROCESS_H
#define CUDLI_COMPILE_SUBPROCESS_H

#include "base/files.h"

/* What the names of programs end with. */
extern const char cudli_program_suffix[];

/* What the shell that nvcc starts its tools with would act on, even inside quotes. */
extern const char cudli_shell_letters[];

/* Whether nvcc's host compiler has -iquote. Microsoft's has not. */
extern const bool cudli_host_compiler_has_iquote;

/* Whether NVRTC has --modify-stack-limit. Windows has no such limit to modify. */
extern const bool cudli_nvrtc_has_stack_option;

/*
 * How to write `path` for NVRTC, which on Windows reads no UTF-8. There the result names the same
 * place in other letters, and has a ? for each byte that cannot be written.
 */
void cudli_path_for_compiler(const char *path, char spelling[CUDLI_PATH_MAX]);

/*
 * Makes a folder, passes it to `work` and removes it with all that it holds. A request to end the
 * process that reaches this thread waits until then. Gives an errno if there can be no folder.
 */
int cudli_with_temporary_folder(void (*work)(const char *folder, void *user), void *user);

/*
 * Runs the program at `arguments[0]`, with no shell and no input, and waits for it. Its temporary
 * files go to `folder`, and all that it prints to the file `log`. Gives 0 or an errno.
 * `exit_status` is negative for the number of a signal that ended it.
 */
int cudli_subprocess_run(const char *const *arguments, const char *folder, const char *log,
                         int *exit_status);

#endif
