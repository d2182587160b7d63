/* The few POSIX calls that tests may use on every system. Each test's source starts with this. */
#ifndef TEST_WINDOWS_POSIX_H
#define TEST_WINDOWS_POSIX_H

#include <stddef.h>

void *memmem(const void *bytes, size_t size, const void *part, size_t part_size);
int setenv(const char *name, const char *value, int overwrite);
int unsetenv(const char *name);
char *mkdtemp(char *pattern);

#endif
