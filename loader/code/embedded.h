/* Finds the device code inside a host program, library or object file. */
#ifndef CUDLI_CODE_EMBEDDED_H
#define CUDLI_CODE_EMBEDDED_H

#include "base/bytes.h"

/*
 * Finds the first fatbin, cubin or PTX in `*rest`, and moves `*rest` past it. Returns false if
 * there is none. The search goes by content, so it works on any file format, on stripped files, and
 * on code that a program holds as an array. To search one ELF section, pass that section's bytes.
 *
 * Code that the host program packs or builds at run time cannot be found.
 */
bool cudli_embedded_next(struct cudli_view *rest, struct cudli_view *image);

#endif
