/* reach LIBRARY WAY NAME: calls the driver's `int NAME(int *)`, which it finds by dlsym() or by
 * lookup. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

union entry {
    void *address;
    int (*call)(int *);
    int (*look_up)(const char *, void **, int, unsigned long long, int *);
};

int main(int argc, char **argv)
{
    void *driver = argc == 4 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!driver)
        return 2;
    union entry entry = {dlsym(driver, argv[3])};
    if (strcmp(argv[2], "lookup") == 0) {
        union entry finder = {dlsym(driver, "cuGetProcAddress_v2")};
        finder.look_up(argv[3], &entry.address, 12000, 0, NULL);
    }
    int value = 0;
    if (!entry.address)
        return puts("not found") >= 0;
    int status = entry.call(&value);
    printf("%d %d\n", status, value);
    return 0;
}
