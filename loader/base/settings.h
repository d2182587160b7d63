/* What the environment asks of cudl. */
#ifndef CUDLI_BASE_SETTINGS_H
#define CUDLI_BASE_SETTINGS_H

#include "files.h"

/* A variable's value. NULL if it is unset or empty, or if the environment is ignored. */
const char *cudli_setting(const char *name);

/* A variable that holds a path, less the line end that a file of settings may leave on it. */
bool cudli_setting_path(const char *name, char path[CUDLI_PATH_MAX]);

bool cudli_trace_requested(void);

/* Reads "11.4", "11", "11.4.2" or "11040", amid white space. Gives 0 for anything else. */
int cudli_version_parse(const char *text);

/* Reads the digits that `text` starts with. A number too long for 64 bits sets `overflow`. */
bool cudli_digits_parse(const char *text, const char **rest, uint64_t *number, bool *overflow);

enum cudli_size_reading {
    CUDLI_SIZE_EXACT,
    CUDLI_SIZE_ROUNDED, /* down, to whole bytes */
    CUDLI_SIZE_TOO_LARGE,
    CUDLI_SIZE_MALFORMED,
};

/* Reads a size such as "0", "512M" or "1.5 GiB", amid white space. */
enum cudli_size_reading cudli_size_parse(const char *text, uint64_t *bytes);

/* The two arguments that "%d.%d" prints a CUDA version from. */
#define CUDLI_VERSION_PARTS(version) (int)((version) / 1000), (int)((version) % 1000 / 10)

enum {
    CUDLI_OLDEST_DRIVER = 11000
};

#endif
