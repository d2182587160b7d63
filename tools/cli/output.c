/* Writes the file that a command makes. */
#include "command.h"

#include "base/files.h"

#include <errno.h>

int cli_write_file(const char *path, const void *bytes, size_t size)
{
    bool piped = strcmp(path, "-") == 0;
    FILE *file = piped ? stdout : cudli_file_open(path, "w");
    if (!file)
        return cli_fail(CLI_NO, "cannot write %s: %s", path, strerror(errno));
    bool written = fwrite(bytes, 1, size, file) == size;
    if ((piped ? fflush(file) : fclose(file)) == 0 && written)
        return CLI_FINE;
    int error = errno;
    /* A build tool would take half a file for a finished one. */
    struct cudli_file_info left;
    if (!piped && cudli_file_info(path, &left) == 0 && left.kind == CUDLI_FILE_REGULAR)
        remove(path);
    return cli_fail(CLI_NO, "cannot write %s: %s", path, strerror(error));
}
