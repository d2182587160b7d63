/* probe ROOT [LIBRARY]...: opens the libraries, loads under ROOT, and prints what came of it. */
#include "state.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    for (int i = 2; i < argc; i++)
        if (!dlopen(argv[i], RTLD_LAZY))
            return 2;
    cudl_status status = cudli_load_under(argv[1], NULL);
    printf("status\t%s\nmessage\t%s\n", cudl_status_name(status), cudl_last_error());

    cudl_driver_info driver = {.size = sizeof driver};
    if (cudl_driver_get_info(&driver) == CUDL_SUCCESS)
        printf("path\t%s\nversion\t%d\n", driver.path, driver.version);
    cudl_candidate candidate = {.size = sizeof candidate};
    for (size_t i = 0; cudl_candidate_get(i, &candidate) == CUDL_SUCCESS; i++)
        printf("%s\t%s\n", candidate.path, candidate.name);

#ifndef _WIN32 /* Nothing is closed to root. */
    if (getenv("PROBE_AS_NOBODY") && getuid() == 0 && setreuid(65534, 0) != 0)
        return 2;
#endif
    cudl_diagnosis diagnosis = {.size = sizeof diagnosis};
    cudl_diagnose(&diagnosis);
    printf("problem\t%s\ncause\t%s\nadvice\t%s\n", diagnosis.name, diagnosis.cause,
           diagnosis.advice);
    return 0;
}
