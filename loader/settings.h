/* What the environment asks of cudl. */
#ifndef CUDLI_SETTINGS_H
#define CUDLI_SETTINGS_H

#include "platform/files.h"

/* A variable's value. NULL if it is unset or empty, or if the environment is ignored. */
const char *cudli_setting(const char *name);

/* A variable that holds a path, less the line end that a file of settings may leave on it. */
bool cudli_setting_path(const char *name, char path[CUDLI_PATH_MAX]);

bool cudli_trace_requested(void);

/* Reads "11.4", "11", "11.4.2" or "11040", amid white space. Gives 0 for anything else. */
int cudli_version_parse(const char *text);

/* The two arguments that "%d.%d" prints a CUDA version from. */
#define CUDLI_VERSION_PARTS(version) (int)((version) / 1000), (int)((version) % 1000 / 10)

enum {
    CUDLI_OLDEST_DRIVER = 11000
};

#endif
