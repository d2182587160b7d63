/* The lowest PTX version that has each architecture. */
#include "arch.h"
#include "base/error.h"
#include "base/sized.h"

#include <cudl/compile.h>

#include <stdio.h>

static const struct {
    uint8_t architecture;
    uint8_t ptx_version;
} targets[] = {
    {20, 20},  {21, 20},  {30, 30},  {32, 40},  {35, 31},  {37, 41},  {50, 40},
    {52, 41},  {53, 42},  {60, 50},  {61, 50},  {62, 50},  {70, 60},  {72, 61},
    {75, 63},  {80, 70},  {86, 71},  {87, 74},  {88, 90},  {89, 78},  {90, 78},
    {100, 86}, {101, 86}, {103, 88}, {107, 94}, {110, 90}, {120, 87}, {121, 88},
};

cudl_status cudl_ptx_get_target(int major, int minor, cudl_ptx_target *target)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(target, "cudl_ptx_target"));
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++) {
        int architecture = targets[i].architecture;
        if (architecture / 10 != major || architecture % 10 != minor)
            continue;
        cudl_ptx_target own = {
            .ptx_version = targets[i].ptx_version,
            .cuda_version = cudli_architecture_since(architecture),
        };
        snprintf(own.name, sizeof own.name, "sm_%d", architecture);
        cudli_sized_write(target, &own, sizeof own);
        return CUDL_SUCCESS;
    }
    return cudli_fail(CUDL_ERROR_NOT_FOUND,
                      "%s: cudl " CUDL_VERSION " knows no PTX target for capability %d.%d. PTX for "
                      "a lower one runs on it too.",
                      __func__, major, minor);
}
