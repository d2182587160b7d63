/*
 * Public structs that start with their size. One may grow at its end, so it must end in no padding:
 * an older program leaves garbage there.
 */
#ifndef CUDLI_BASE_SIZED_H
#define CUDLI_BASE_SIZED_H

#include <cudl/status.h>

/*
 * Copies the caller's options over all of `own`. Fields that the caller's are too short for, or all
 * for NULL, become zero. Longer options are refused unless the fields beyond `own` are zero.
 * `what` names the struct in the error.
 */
cudl_status cudli_sized_read(void *own, size_t own_size, const void *given, const char *what);

/* Checks the caller's result struct, and zeroes all of it but the size. */
cudl_status cudli_sized_clear(void *given, const char *what);

/* Fills as much of a struct that cudli_sized_clear() passed as both sides know. */
void cudli_sized_write(void *given, const void *own, size_t own_size);

#endif
