/* Replaces this process with another program. Each function returns 0 or an errno. */
#ifndef CLI_EXEC_H
#define CLI_EXEC_H

#include "base/files.h"

/* The folder of this program's own file, with every link followed. */
int cli_exec_own_folder(char folder[CUDLI_PATH_MAX]);

/* Sets an environment variable for the next program. */
int cli_exec_set(const char *variable, const char *value);

/* Makes the next program's system loader look in `folder` first. */
int cli_exec_prefer_libraries(const char *folder);

/* Runs a command from the search path in place of this program. It returns only if it cannot. */
int cli_exec_run(char **command);

#endif
