/* A UUID as NVML and nvidia-smi write it. */
#ifndef CUDLI_NVML_UUID_H
#define CUDLI_NVML_UUID_H

#include <stdio.h>

enum {
    CUDLI_UUID_TEXT_SIZE = sizeof "GPU-00000000-0000-0000-0000-000000000000"
};

/* `kind` is "GPU" for a whole GPU, and "MIG" for an instance. */
static inline void cudli_uuid_format(const char kind[4], const unsigned char bytes[16],
                                     char text[CUDLI_UUID_TEXT_SIZE])
{
    char *end = text + sprintf(text, "%.3s", kind);
    for (unsigned i = 0; i < 16; i++) {
        int starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        end += sprintf(end, "%s%02x", starts_group ? "-" : "", bytes[i]);
    }
}

#endif
