/* Reads the figures of one function from a line of a build log. */
#ifndef CLI_OCCUPANCY_LOG_FIGURES_H
#define CLI_OCCUPANCY_LOG_FIGURES_H

#include "log_cursor.h"

struct log_figures {
    int registers;
    int shared;   /* -1 if the line has no such figure */
    int barriers; /* likewise */

    bool has_parameters;   /* the line lists constant bank 0, which holds a kernel's parameters */
    bool has_unknown_item; /* ptxas listed a resource that cudl does not know */
    bool is_from_linker;   /* the line has nvlink's wording */
    bool is_device_function;
};

/*
 * Reads what follows "Used" in the output of ptxas or nvlink. Returns NULL, or a phrase that says
 * why the line cannot be read. The text looks like this:
 *     32 registers, used 1 barriers, 20000 bytes smem, 360 bytes cmem[0]
 */
const char *log_read_usage(struct log_cursor *cursor, struct log_figures *figures);

/*
 * Reads what follows "REG:" in the output of cuobjdump. Returns NULL, or a phrase that says why the
 * line cannot be read. The text looks like this:
 *     32 STACK:96 SHARED:20000 LOCAL:0 CONSTANT[0]:360 TEXTURE:0 SURFACE:0 SAMPLER:0
 */
const char *log_read_resources(struct log_cursor *cursor, struct log_figures *figures);

#endif
