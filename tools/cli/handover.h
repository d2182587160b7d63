/* Handing this process over to another program. A call that returns int gives 0 or an errno. */
#ifndef CLI_HANDOVER_H
#define CLI_HANDOVER_H

#include "base/files.h"

/* The folder of this program's own file, with every link followed. */
int cudli_handover_own_folder(char folder[CUDLI_PATH_MAX]);

int cudli_handover_set(const char *variable, const char *value);

/* Makes the next program's system loader look in `folder` first. */
int cudli_handover_prefer_libraries(const char *folder);

/* Runs a command from the search path in place of this program. It returns only if it cannot. */
int cudli_handover_run(char **command);

#endif
