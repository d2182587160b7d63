#include "sized.h"

#include "error.h"

#include <string.h>

/* Far above any struct, so that a size left uninitialised is most likely caught. */
enum {
    LARGEST = 16384
};

static size_t size_of(const void *given)
{
    return *(const size_t *)given;
}

static size_t shared_size(const void *given, size_t own_size)
{
    return size_of(given) < own_size ? size_of(given) : own_size;
}

static cudl_status check_size(const void *given, const char *what)
{
    size_t size = size_of(given);
    if (size <= sizeof size || size > LARGEST || size % sizeof size != 0)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s has size %zu. Set its size to sizeof(%s).",
                          what, size, what);
    return CUDL_SUCCESS;
}

cudl_status cudli_sized_read(void *own, size_t own_size, const void *given, const char *what)
{
    memset(own, 0, own_size);
    if (given) {
        CUDLI_RETURN_ON_ERROR(check_size(given, what));
        for (size_t i = own_size; i < size_of(given); i++)
            if (((const char *)given)[i] != 0)
                return cudli_fail(CUDL_ERROR_LIBRARY_TOO_OLD,
                                  "%s sets a field that cudl " CUDL_VERSION " lacks. Update cudl.",
                                  what);
        memcpy(own, given, shared_size(given, own_size));
    }
    *(size_t *)own = own_size;
    return CUDL_SUCCESS;
}

cudl_status cudli_sized_clear(void *given, const char *what)
{
    if (!given)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "The %s to fill is NULL.", what);
    CUDLI_RETURN_ON_ERROR(check_size(given, what));
    memset((size_t *)given + 1, 0, size_of(given) - sizeof(size_t));
    return CUDL_SUCCESS;
}

void cudli_sized_write(void *given, const void *own, size_t own_size)
{
    memcpy((size_t *)given + 1, (const size_t *)own + 1,
           shared_size(given, own_size) - sizeof(size_t));
}
