/* Picks the command and runs it. */
#include "command.h"

#include "commands.h"
#include "console.h"

#include <cudl/loader.h>

#include <string.h>

#define DECLARE(name) extern const struct cli_command cli_##name;
#define LIST(name) &cli_##name,

CLI_COMMANDS(DECLARE)
static const struct cli_command *const commands[] = {CLI_COMMANDS(LIST) NULL};

static void print_overview(FILE *out)
{
    fputs("Usage: cudl COMMAND [OPTION]...\n\nCommands:\n", out);
    for (const struct cli_command *const *each = commands; *each; each++)
        fprintf(out, "  %-10s %s\n", (*each)->name, (*each)->summary);
    fputs("\n`cudl COMMAND --help` describes one, and `cudl --version` gives the release.\n"
          "\nExample:\n  cudl doctor\n",
          out);
}

static int run(int argc, char **argv)
{
    if (argc < 2 || cli_asks_for_help(argv[1])) {
        print_overview(argc < 2 ? stderr : stdout);
        return argc < 2 ? CLI_USAGE : CLI_FINE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("cudl %s\n", cudl_version());
        return CLI_FINE;
    }
    for (const struct cli_command *const *each = commands; *each; each++) {
        if (strcmp(argv[1], (*each)->name) == 0)
            return cli_command_run(*each, argc - 1, argv + 1);
    }
    return cli_fail(CLI_USAGE, "there is no command \"%s\"; see `cudl --help`", argv[1]);
}

int main(int argc, char **argv)
{
    if (!cli_console_start(&argc, &argv))
        return cli_fail(CLI_NO, "the host is out of memory");
    int status = run(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_fail(CLI_NO, "cannot write to standard output");
    return status;
}
