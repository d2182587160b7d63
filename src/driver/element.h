/* Checks the element type of a CUDA array or a texture. */
#ifndef CUDLI_DRIVER_ELEMENT_H
#define CUDLI_DRIVER_ELEMENT_H

#include "call.h"

/* Replaces a format or channel count of 0 with its default, and refuses a count but 1, 2 or 4. */
cudl_status cudli_element_settle(const char *call, cudl_array_format *format, unsigned *channels);

#endif
