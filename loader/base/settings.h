/* Reads cudl's environment variables, and the switches, versions and sizes that people type. */
#ifndef CUDLI_BASE_SETTINGS_H
#define CUDLI_BASE_SETTINGS_H

#include "files.h"

/*
 * An environment variable's value. NULL if the variable is unset or blank, if the program runs
 * set-user-ID, or if it has called cudl_environment_ignore().
 */
const char *cudli_setting(const char *name);

/*
 * Reads a variable that holds a path, and returns whether it is set. Quotes and line ends around
 * the value are dropped, and a leading "~/" becomes the user's home folder.
 */
bool cudli_setting_path(const char *name, char path[CUDLI_PATH_MAX]);

/*
 * Replaces a leading "~" or "~/" by the user's home folder, if there is one. A shell does that too,
 * but not inside quotes, and service managers and container files never do.
 */
void cudli_path_expand_home(char path[CUDLI_PATH_MAX]);

/* Returns 1 for "1", "on", "yes" and the like, 0 for their opposites, and -1 for other text. */
int cudli_switch_parse(const char *text);

/* Whether CUDL_TRACE is on. A value that is no switch turns it on, and is logged once. */
bool cudli_trace_requested(void);

/* Reads "11.4", "11.4.2" or "11040" as 11040, and "11" as 11000. Returns 0 for other text. */
int cudli_version_parse(const char *text);

/* Like cudli_version_parse(), but returns 0 unless the text can name a driver that cudl supports.
 */
int cudli_release_parse(const char *text);

/*
 * Reads the digits that `text` starts with, and points `rest` after them. Returns false if there
 * are none. A number too long for 64 bits sets `overflow`.
 */
bool cudli_digits_parse(const char *text, const char **rest, uint64_t *number, bool *overflow);

enum cudli_size_reading {
    CUDLI_SIZE_EXACT,
    CUDLI_SIZE_ROUNDED, /* down, to whole bytes */
    CUDLI_SIZE_TOO_LARGE,
    CUDLI_SIZE_MALFORMED,
};

/* Reads a size such as "0", "512M" or "1.5 GiB". Every unit is a power of 1024. */
enum cudli_size_reading cudli_size_parse(const char *text, uint64_t *bytes);

/* The two arguments that "%d.%d" prints a CUDA version from. */
#define CUDLI_VERSION_PARTS(version) (int)((version) / 1000), (int)((version) % 1000 / 10)

enum {
    CUDLI_OLDEST_DRIVER = 11000
};

#endif
