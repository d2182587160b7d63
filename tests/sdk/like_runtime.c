/* like_runtime VERSION: makes the look-ups of a libcudart of that version, and prints the answer.
 */
#include <stdio.h>
#include <stdlib.h>

typedef int look_up_fn(const char *name, void *address, int version, unsigned long long flags);
look_up_fn cuGetProcAddress;

int main(int argc, char **argv)
{
    look_up_fn *look_up;
    int (*get_version)(int *);
    void *unused;
    int first = 0;
    int later = 0;
    if (argc != 2 || cuGetProcAddress("cuInit", &unused, 2000, 0) ||
        cuGetProcAddress("cuGetProcAddress", &look_up, 11030, 0) ||
        look_up("cuDriverGetVersion", &get_version, 2020, 0) ||
        look_up("cuMemAlloc", &unused, (int)strtol(argv[1], NULL, 10), 0) || get_version(&first) ||
        look_up("cuDriverGetVersion", &get_version, 2020, 0) || get_version(&later))
        return 2;
    printf("%d %d\n", first, later);
    return 0;
}
