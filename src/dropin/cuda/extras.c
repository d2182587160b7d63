/* The exports of cudl's shared libcuda.so.1 that are not in the registry. */
#include "bind.h"
#include "undeclared.h"

/* Tells every copy of cudl, this library's own too, to pass over this library in its search. */
extern const char cudl_forwarding_driver;
const char cudl_forwarding_driver = 1;

/*
 * Every driver exports these calls, and no header declares them. They take a few integers and
 * pointers, so passing on all six argument registers passes on whatever they were given.
 */
typedef cudl_status undeclared_fn(void *, void *, void *, void *, void *, void *);

#define FORWARD(name)                                                                  \
    undeclared_fn name;                                                                \
    cudl_status name(void *a, void *b, void *c, void *d, void *e, void *f)             \
    {                                                                                  \
        void *address;                                                                 \
        if (cudl_symbol_get_address(#name, &address) != CUDL_SUCCESS)                  \
            return CUDL_ERROR_NOT_SUPPORTED;                                           \
        return ((undeclared_fn *)cudli_entry_from_address(address))(a, b, c, d, e, f); \
    }
CUDLI_UNDECLARED_CALLS(FORWARD)
