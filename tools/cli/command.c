#include "command.h"

#include "base/settings.h"
#include "console.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const struct cli_command *running;

int cli_command_run(const struct cli_command *command, int argc, char **argv)
{
    running = command;
    return command->run(argc, argv);
}

__attribute__((format(CUDL_PRINTF_STYLE, 1, 0))) static void complain(const char *format,
                                                                      va_list arguments)
{
    fflush(stdout);
    fprintf(stderr, "cudl%s%s: ", running ? " " : "", running ? running->name : "");
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

int cli_fail(int exit_status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    return exit_status;
}

void cli_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
}

bool cli_asks_for_help(const char *word)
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
    if (cli_asks_for_help(word)) {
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
    return !cudli_setting("NO_COLOR") && cli_console_has_colour() ? escapes[style] : "";
}
