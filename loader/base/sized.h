/*
 * Public structs start with their own size, so that a later release can add fields at the end.
 * These functions copy between the caller's version of a struct and cudl's, whichever is longer.
 *
 * Such a struct must have no padding at its end. An older program leaves garbage there, which a
 * later release would read as a new field.
 */
#ifndef CUDLI_BASE_SIZED_H
#define CUDLI_BASE_SIZED_H

#include <cudl/status.h>

/*
 * Copies the caller's struct `given` into cudl's struct `own`. Fields that `given` lacks become
 * zero, and so do all fields if `given` is NULL. A longer `given` is refused unless its extra
 * fields are zero. `what` is the struct's name, for the error message.
 */
cudl_status cudli_sized_read(void *own, size_t own_size, const void *given, const char *what);

/* Checks the size of a struct that the caller passed for a result, and zeroes its other fields. */
cudl_status cudli_sized_clear(void *given, const char *what);

/* Copies the fields that both versions have into `given`, which cudli_sized_clear() has checked. */
void cudli_sized_write(void *given, const void *own, size_t own_size);

#endif
