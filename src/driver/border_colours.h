/*
 * The driver does not report a texture's border colour, so cudl remembers those that it set. Only
 * colours other than zero take memory. A texture is known by its handle and its context.
 */
#ifndef CUDLI_DRIVER_BORDER_COLOURS_H
#define CUDLI_DRIVER_BORDER_COLOURS_H

#include <cudl/texture.h>

/* A NULL `colour` forgets the texture. Returns false if memory ran out. */
bool cudli_border_colour_set(cudl_context context, cudl_texture texture, const float colour[4]);

/* Leaves `colour` as it is if none is remembered. */
void cudli_border_colour_get(cudl_context context, cudl_texture texture, float colour[4]);

#endif
