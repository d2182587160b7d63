/* dlopen() for tests on Windows, where no library's names are ever global. */
#ifndef TEST_WINDOWS_DLFCN_H
#define TEST_WINDOWS_DLFCN_H

enum {
    RTLD_LOCAL = 0,
    RTLD_LAZY = 1,
    RTLD_NOW = 2,
    RTLD_NOLOAD = 4,
};

void *dlopen(const char *path, int flags);
void *dlsym(void *library, const char *symbol);
int dlclose(void *library);
char *dlerror(void);

#endif
