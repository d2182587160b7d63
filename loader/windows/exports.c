/* GetProcAddress() is a binary search with no symbol versions, so every name goes to it. */
#include "exports.h"

#include "base/library.h"

struct cudli_exports cudli_exports_of(void *library)
{
    return (struct cudli_exports){.library = library};
}

void *cudli_exports_find(const struct cudli_exports *exports, const char *symbol, uint32_t hash)
{
    (void)hash;
    return cudli_library_resolve(symbol, exports->library);
}
