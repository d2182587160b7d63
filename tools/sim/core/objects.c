/* Tables of handles. As in the driver, the handle that was freed last is the next to be used. */
#include "state.h"

struct sim_slot {
    struct sim_object *object;
    size_t next_free; /* in a free slot: the index of the next free slot plus 1, or 0 */
};

static struct {
    struct sim_slot *slots;
    size_t count;
    size_t first_free;
} tables[SIM_KIND_COUNT];

enum {
    HANDLE_STEP = 16
};

static uintptr_t first_handle(enum sim_kind kind)
{
    return (uintptr_t)(0x5100 + kind) << 32;
}

bool sim_grow(void *array_pointer, size_t count, size_t item_size)
{
    if (count & (count - 1))
        return true;
    void *array;
    memcpy(&array, array_pointer, sizeof array);
    array = realloc(array, (count ? count * 2 : 1) * item_size);
    if (array)
        memcpy(array_pointer, &array, sizeof array);
    return array != NULL;
}

void *sim_duplicate(const void *bytes, size_t size)
{
    char *copy = size < SIZE_MAX ? malloc(size + 1) : NULL;
    if (copy && size)
        memcpy(copy, bytes, size);
    if (copy)
        copy[size] = '\0';
    return copy;
}

void *sim_object_new(enum sim_kind kind, size_t size, struct sim_context *context,
                     void (*release)(void *))
{
    SIM_ASSERT_LOCKED();
    if (!tables[kind].first_free) {
        if (!sim_grow(&tables[kind].slots, tables[kind].count, sizeof(struct sim_slot)))
            return NULL;
        tables[kind].slots[tables[kind].count++] = (struct sim_slot){0};
        tables[kind].first_free = tables[kind].count;
    }
    struct sim_object *object = calloc(1, size);
    if (!object)
        return NULL;
    size_t place = tables[kind].first_free - 1;
    tables[kind].first_free = tables[kind].slots[place].next_free;
    tables[kind].slots[place].object = object;
    *object = (struct sim_object){
        .handle = (void *)(first_handle(kind) + place * HANDLE_STEP),
        .id = ++sim.last_id,
        .kind = kind,
        .context = context,
        .release = release,
    };
    return object;
}

void sim_object_delete(void *given)
{
    SIM_ASSERT_LOCKED();
    struct sim_object *object = given;
    if (!object)
        return;
    size_t place = ((uintptr_t)object->handle - first_handle(object->kind)) / HANDLE_STEP;
    tables[object->kind].slots[place] =
        (struct sim_slot){.next_free = tables[object->kind].first_free};
    tables[object->kind].first_free = place + 1;
    if (object->release)
        object->release(object);
    free(object);
}

void *sim_object_find(enum sim_kind kind, const void *handle)
{
    SIM_ASSERT_LOCKED();
    uintptr_t offset = (uintptr_t)handle - first_handle(kind);
    if (offset % HANDLE_STEP || offset / HANDLE_STEP >= tables[kind].count)
        return NULL;
    return tables[kind].slots[offset / HANDLE_STEP].object;
}

void *sim_object_follow(enum sim_kind kind, struct sim_reference reference)
{
    struct sim_object *object = sim_object_find(kind, reference.handle);
    return object && object->id == reference.id ? object : NULL;
}

struct sim_reference sim_refer(const void *given)
{
    const struct sim_object *object = given;
    return (struct sim_reference){object->handle, object->id};
}

void *sim_object_next(enum sim_kind kind, size_t *place)
{
    SIM_ASSERT_LOCKED();
    while (*place < tables[kind].count) {
        struct sim_object *object = tables[kind].slots[(*place)++].object;
        if (object)
            return object;
    }
    return NULL;
}

cudl_status sim_object_destroy(enum sim_kind kind, const void *handle, cudl_status refusal)
{
    struct sim_object *object = sim_object_find(kind, handle);
    if (!object || object->internal)
        return refusal;
    if (object->context)
        CUDLI_RETURN_ON_ERROR(object->context->fault);
    sim_object_delete(object);
    return CUDL_SUCCESS;
}
