#ifndef TEST_CODE_FUZZ_H
#define TEST_CODE_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
