#include "../exec.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int cli_exec_own_folder(char folder[CUDLI_PATH_MAX])
{
    int error = cudli_file_real_path("/proc/self/exe", folder);
    if (!error)
        folder[cudli_path_name(folder) - folder - 1] = '\0';
    return error;
}

int cli_exec_set(const char *variable, const char *value)
{
    return setenv(variable, value, 1) == 0 ? 0 : errno;
}

/* An empty entry would stand for the working folder, and the list has no way to quote. */
int cli_exec_prefer_libraries(const char *folder)
{
    const char *rest = getenv("LD_LIBRARY_PATH");
    char *list;
    if (strpbrk(folder, ":;"))
        return EINVAL;
    if (asprintf(&list, "%s%s%s", folder, rest && *rest ? ":" : "", rest ? rest : "") < 0)
        return ENOMEM;
    int error = cli_exec_set("LD_LIBRARY_PATH", list);
    free(list);
    return error;
}

int cli_exec_run(char **command)
{
    execvp(command[0], command);
    return errno;
}
