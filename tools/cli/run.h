/* What `cudl run` needs to know about the program and the driver before it hands over. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "base/files.h"
#include "code/elf.h"

enum cli_program_kind {
    CLI_PROGRAM_ORDINARY,   /* also a script, and a file that cannot be found or read */
    CLI_PROGRAM_PRIVILEGED, /* set-user-ID, set-group-ID or with capabilities */
    CLI_PROGRAM_STATIC,
    CLI_PROGRAM_OWN_DRIVER, /* a folder of its RPATH, which beats LD_LIBRARY_PATH, holds a driver */
};

/* Looks at the file that `command` names, which it searches for on PATH as execvp() does. */
enum cli_program_kind cli_program_inspect(const char *command);

/* Whether the program that `command` names is linked directly with the shared library `soname`. */
bool cli_program_needs(const char *command, const char *soname);

/* Whether that program registers device code of its own with a runtime library. */
bool cli_program_has_kernels(const char *command);

/* Whether `command` names a file that the user may execute. */
bool cli_program_exists(const char *command);

/* Maps a 64-bit ELF file for the rest of the process's life. Returns false if it is not one. */
bool cli_program_map(const char *path, struct cudli_elf *elf);

/* Whether the library `driver` exports a call that cudl's shared libcuda.so.1 does not. */
bool cli_driver_has_newer_calls(const char *driver);

/*
 * Provides a folder, which only this user can change, that holds a link named `name` to `library`.
 * The folder is reused by later runs. Returns 0 or an errno.
 */
int cli_make_private_link(const char *library, const char *name, char folder[CUDLI_PATH_MAX]);

#endif
