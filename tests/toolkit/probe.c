/*
 * Searches a made-up machine: probe SYSTEM DRIVER ARCHITECTURE REQUIRED SKIPPED FLAGS [starve]
 * It prints a line of tab-separated cells for each candidate, and one for the result.
 */
#include "toolkit/discovery.h"

#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);

/* The allocation that takes this from 1 to 0 fails. */
static long countdown;

void *__wrap_malloc(size_t size)
{
    return --countdown ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return --countdown ? __real_calloc(count, size) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static bool print_candidate(const cudl_toolkit_candidate *candidate, void *user)
{
    (void)user;
    printf("candidate\t%s\t%s\t%d\t%s\t%s\n", candidate->root, candidate->origin,
           candidate->version, candidate->name, candidate->detail);
    return false;
}

static void find(const char *system, const cudl_toolkit_options *options)
{
    cudl_toolkit *toolkit;
    cudl_status status = cudli_toolkit_find_under(system, "probe", options, &toolkit);
    if (status != CUDL_SUCCESS) {
        printf("failed\t%s\t%s\n", cudl_status_name(status), cudl_last_error());
        return;
    }
    printf("found\t%s\t%d\t%u\n", toolkit->root, toolkit->version, toolkit->parts);
    cudl_toolkit_destroy(toolkit);
}

int main(int argc, char **argv)
{
    if (argc < 7)
        return 2;
    const cudl_toolkit_options options = {
        .size = sizeof options,
        .driver_version = (int)strtol(argv[2], NULL, 10),
        .architecture = (int)strtol(argv[3], NULL, 10),
        .required = (unsigned)strtol(argv[4], NULL, 10),
        .skipped = (unsigned)strtol(argv[5], NULL, 10),
        .flags = (unsigned)strtol(argv[6], NULL, 10),
    };
    for (long nth = 1; argc > 7 && countdown <= 0; nth++) {
        countdown = nth;
        find(argv[1], &options);
    }
    countdown = 0;
    find(argv[1], &options);
    fflush(stdout);
    return cudli_toolkit_survey_under(argv[1], &options, print_candidate, NULL) != CUDL_SUCCESS;
}
