/* What every `cudl` command shares: its entry, its options and its way of failing. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "base/bytes.h"

#include <getopt.h>
#include <stdio.h>

enum {
    CLI_FINE = 0,
    CLI_NO = 1,    /* the answer is no, or the work failed */
    CLI_USAGE = 2, /* wrong usage, or unreadable input */
};

struct cli_command {
    const char *name;
    const char *summary; /* one line, with no full stop */
    const char *help;    /* usage, options and an example; the man page is made from it */
    int (*run)(int argc, char **argv); /* argv[0] is the command's name; returns the exit status */
};

/* Runs `command`, whose name then starts each error message. */
int cli_command_run(const struct cli_command *command, int argc, char **argv);

bool cli_asks_for_help(const char *word);

/*
 * getopt_long(), which also answers -h and --help, and reports a wrong option. Both of those exit.
 * `letters` is getopt's string, and may start with "+" to stop at the first operand.
 */
int cli_next_option(int argc, char **argv, const char *letters, const struct option *options);

/* Reads the arguments of a command that takes only --json. Exits on any other argument. */
bool cli_wants_json(int argc, char **argv);

/* Prints "cudl COMMAND: ..." to standard error, and returns `exit_status`. */
CUDLI_PRINTF(2) int cli_fail(int exit_status, const char *format, ...);

/* Prints "cudl COMMAND: ..." to standard error, about something that does not stop the command. */
CUDLI_PRINTF(1) void cli_warn(const char *format, ...);

/*
 * The cli_parse_*() functions read the value `text` of the option named `option`. On failure they
 * print why, and return false. This one reads a whole number from 0 to `most`.
 */
bool cli_parse_number(const char *option, const char *text, uint64_t most, uint64_t *number);

/* Reads a size in bytes, such as 16384, 16K, 16KiB or "1.5 GiB". */
bool cli_parse_size(const char *option, const char *text, uint64_t most, uint64_t *bytes);

/* Reads a CUDA version from 11.0 on, such as 11.4. */
bool cli_parse_version(const char *option, const char *text, int *version);

/* Reads a whole file, or standard input for "-". On failure it prints why, and returns false. */
bool cli_read_file(const char *path, struct cudli_bytes *contents);

/* What to call `path` in a message: "standard input" for "-", and otherwise the path itself. */
const char *cli_input_name(const char *path);

/*
 * Like cli_read_file(), but returns the text as cudli_text_add() cleans it, in a string that the
 * caller frees. On failure it prints why, and returns NULL.
 */
char *cli_read_text(const char *path);

/*
 * Prepares another tool's output for reading, in place. It drops colour codes and other terminal
 * escapes, straightens curly quotes, and leaves one space for each run of blanks.
 */
void cli_clean_tool_output(char *text);

/* Reads a GPU such as sm_86, 8.6 or a card's name, as its architecture: 86. */
bool cli_parse_gpu(const char *option, const char *text, int *architecture);

/* Writes a file, or standard output for "-", and returns the exit status. No partial file is left.
 */
int cli_write_file(const char *path, const void *bytes, size_t size);

enum cli_style {
    CLI_PLAIN,
    CLI_BOLD,
    CLI_GOOD,
    CLI_WARN,
    CLI_BAD
};

/* The escape that starts a style; empty unless standard output is a terminal that wants colour. */
const char *cli_style(enum cli_style style);

#endif
