/* Picks the command, and gives it its options and errors. */
#include "command.h"

#include "commands.h"
#include "platform/console.h"
#include "settings.h"

#include <cudl/loader.h>

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define DECLARE(name) extern const struct cli_command cli_##name;
#define LIST(name) &cli_##name,

CLI_COMMANDS(DECLARE)
static const struct cli_command *const commands[] = {CLI_COMMANDS(LIST) NULL};
static const struct cli_command *running;

int cli_fail(int exit_status, const char *format, ...)
{
    fflush(stdout);
    fprintf(stderr, "cudl%s%s: ", running ? " " : "", running ? running->name : "");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    return exit_status;
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

int cli_next_option(int argc, char **argv, const char *letters, const struct option *options)
{
    char quiet[64];
    bool ordered = letters[0] == '+';
    snprintf(quiet, sizeof quiet, "%s:%s", ordered ? "+" : "", letters + ordered);
    int option = getopt_long(argc, argv, quiet, options, NULL);
    if (option != '?' && option != ':')
        return option;
    const char *word = argv[optind - 1];
    if (option == ':')
        exit(cli_fail(CLI_USAGE, "%s needs a value", word));
    if (asks_for_help(word)) {
        fputs(running->help, stdout);
        exit(CLI_FINE);
    }
    char letter[] = {'-', (char)optopt, '\0'};
    exit(cli_fail(CLI_USAGE, "cannot use the option %s; see `cudl %s --help`",
                  optopt && strncmp(word, "--", 2) != 0 ? letter : word, running->name));
}

bool cli_wants_json(int argc, char **argv)
{
    static const struct option options[] = {{"json", no_argument, NULL, 'j'}, {0}};
    bool json = false;
    while (cli_next_option(argc, argv, "", options) != -1)
        json = true;
    if (optind < argc)
        exit(cli_fail(CLI_USAGE, "unexpected argument \"%s\"", argv[optind]));
    return json;
}

const char *cli_style(enum cli_style style)
{
    static const char *const escapes[] = {"\033[0m", "\033[1m", "\033[32m", "\033[33m", "\033[31m"};
    return !cudli_setting("NO_COLOR") && cudli_console_has_colour() ? escapes[style] : "";
}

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
    if (argc < 2 || asks_for_help(argv[1])) {
        print_overview(argc < 2 ? stderr : stdout);
        return argc < 2 ? CLI_USAGE : CLI_FINE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("cudl %s\n", cudl_version());
        return CLI_FINE;
    }
    for (const struct cli_command *const *each = commands; *each; each++) {
        if (strcmp(argv[1], (*each)->name) == 0) {
            running = *each;
            return running->run(argc - 1, argv + 1);
        }
    }
    return cli_fail(CLI_USAGE, "there is no command \"%s\"; see `cudl --help`", argv[1]);
}

int main(int argc, char **argv)
{
    if (!cudli_console_start(&argc, &argv))
        return cli_fail(CLI_NO, "the host is out of memory");
    int status = run(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_fail(CLI_NO, "cannot write to standard output");
    return status;
}
