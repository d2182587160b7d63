/* Reads and writes the members of a static library, in the `ar` format of GNU and Windows. */
#ifndef CUDLI_CODE_ARCHIVE_H
#define CUDLI_CODE_ARCHIVE_H

#include "base/bytes.h"

#define CUDLI_ARCHIVE_MAGIC "!<arch>\n"

/* A place in an archive. Set `rest` to the whole file and zero the other fields to start. */
struct cudli_archive {
    struct cudli_view rest;
    struct cudli_view long_names; /* the table of names that do not fit in a member's header */
    bool corrupt;                 /* why cudli_archive_next() returned false; the message is set */

    /* The member at hand. */
    struct cudli_view header;
    struct cudli_view name;
    struct cudli_view bytes;
};

/* Moves to the next member. The symbol index and the table of long names are not members. */
bool cudli_archive_next(struct cudli_archive *archive);

/* Appends a member with the name of the one at hand. The result has no symbol index. */
void cudli_archive_add(const struct cudli_archive *archive, struct cudli_view contents,
                       struct cudli_bytes *copy);

#endif
