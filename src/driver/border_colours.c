#include "border_colours.h"

#include "base/bytes.h"
#include "base/hash_table.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct border_colour {
    struct cudli_hash_entry entry;
    float colour[4];
};

static pthread_mutex_t border_colours_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct cudli_hash_table border_colours; /* set up only while it holds something */

static uint64_t key_of_texture(cudl_context context, cudl_texture texture)
{
    uint64_t pair[] = {(uintptr_t)context, texture};
    return cudli_checksum((struct cudli_view){(const char *)pair, sizeof pair});
}

/* The caller holds the mutex. */
static struct border_colour *find_border_colour(uint64_t key)
{
    return border_colours.count ? cudli_hash_table_find(&border_colours, key) : NULL;
}

bool cudli_border_colour_set(cudl_context context, cudl_texture texture, const float colour[4])
{
    uint64_t key = key_of_texture(context, texture);
    static const unsigned char zeros[sizeof(float[4])];
    bool wanted = colour && memcmp((const unsigned char *)colour, zeros, sizeof zeros) != 0;
    struct border_colour *added = wanted ? malloc(sizeof *added) : NULL;
    pthread_mutex_lock(&border_colours_mutex);
    /* A context that was reset hands out its old handles again. */
    struct border_colour *old = find_border_colour(key);
    if (old)
        cudli_hash_table_remove(&border_colours, &old->entry);
    if (old && !border_colours.count)
        cudli_hash_table_destroy(&border_colours);
    if (added) {
        added->entry.key = key;
        memcpy(added->colour, colour, sizeof added->colour);
        if (!border_colours.count)
            cudli_hash_table_init(&border_colours);
        cudli_hash_table_add(&border_colours, &added->entry);
    }
    pthread_mutex_unlock(&border_colours_mutex);
    free(old);
    return added || !wanted;
}

void cudli_border_colour_get(cudl_context context, cudl_texture texture, float colour[4])
{
    uint64_t key = key_of_texture(context, texture);
    pthread_mutex_lock(&border_colours_mutex);
    const struct border_colour *found = find_border_colour(key);
    if (found)
        memcpy(colour, found->colour, sizeof found->colour);
    pthread_mutex_unlock(&border_colours_mutex);
}
