/*
 * Prints its arguments and its TEMP, each in brackets on a line. It exits with $ECHO_STATUS, and
 * stands in for nvcc by writing the file that --output-file names.
 */
#include "../../tools/cli/console.h"
#include "base/files.h"
#include "base/process.h"

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    static const char option[] = "--output-file=";
    if (!cli_console_start(&argc, &argv))
        return 2;
    for (int i = 1; i < argc; i++) {
        printf("[%s]\n", argv[i]);
        bool names_output = strncmp(argv[i], option, strlen(option)) == 0;
        FILE *output = names_output ? cudli_file_open(argv[i] + strlen(option), "w") : NULL;
        if (output) {
            fputs(".version 7.0\n.target sm_80\n", output);
            fclose(output);
        }
    }
    const char *temporary = cudli_process_getenv("TEMP");
    const char *status = cudli_process_getenv("ECHO_STATUS");
    printf("TEMP [%s]\n", temporary ? temporary : "");
    return status ? (int)strtoll(status, NULL, 0) : 0;
}
