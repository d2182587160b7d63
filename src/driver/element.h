/* The elements of arrays and textures. */
#ifndef CUDLI_DRIVER_ELEMENT_H
#define CUDLI_DRIVER_ELEMENT_H

#include "call.h"

/* Fills in the defaults, and refuses a number of channels that no element has. */
cudl_status cudli_element_settle(const char *call, cudl_array_format *format, unsigned *channels);

#endif
