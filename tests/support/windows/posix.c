#include "posix.h"
#include "dlfcn.h"

#include "base/library.h"
#include "base/windows/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void *memmem(const void *bytes, size_t size, const void *part, size_t part_size)
{
    for (size_t at = 0; at + part_size <= size; at++)
        if (memcmp((const char *)bytes + at, part, part_size) == 0)
            return (char *)bytes + at;
    return NULL;
}

/* Windows and its C library each hold an environment, and only Windows' can hold an empty value. */
static int set_variable(const char *name, const char *value)
{
    wchar_t *wide_name = cudli_wide_of(name);
    wchar_t *wide_value = value ? cudli_wide_of(value) : NULL;
    _putenv_s(name, value ? value : "");
    SetEnvironmentVariableW(wide_name, wide_value);
    free(wide_name);
    free(wide_value);
    return 0;
}

int setenv(const char *name, const char *value, int overwrite)
{
    return overwrite || !getenv(name) ? set_variable(name, value) : 0;
}

int unsetenv(const char *name)
{
    return set_variable(name, NULL);
}

char *mkdtemp(char *pattern)
{
    wchar_t wide[CUDLI_PATH_MAX];
    do {
        cudli_path_vary(pattern);
        if (cudli_path_to_system(pattern, wide) && CreateDirectoryW(wide, NULL))
            return pattern;
    } while (cudli_last_errno() == EEXIST);
    return NULL;
}

static _Thread_local char reason[512];
static _Thread_local bool failed;

void *dlopen(const char *path, int flags)
{
    if (flags & RTLD_NOLOAD)
        return cudli_library_open_loaded(path);
    void *library = cudli_library_open(path, reason, sizeof reason);
    failed |= !library;
    return library;
}

void *dlsym(void *library, const char *symbol)
{
    return cudli_library_resolve(symbol, library);
}

int dlclose(void *library)
{
    return !FreeLibrary(library);
}

char *dlerror(void)
{
    bool fresh = failed;
    failed = false;
    return fresh ? reason : NULL;
}
