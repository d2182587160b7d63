/* Keeps the registered images and symbols, and remembers where each symbol was found. */
#include "calls.h"
#include "images.h"

#include <stdlib.h>

/* A symbol's location in one context. */
struct cudli_rt_binding {
    struct cudli_hash_entry by_address; /* The key is 0 once another binding has the address. */
    uint64_t context_id;
    struct cudli_rt_location location;
    struct cudli_rt_symbol *symbol;
    struct cudli_rt_binding *next;
};

/* Guards everything below, and every symbol. It is never held during a driver call. */
static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static struct cudli_rt_image *images;
static struct cudli_hash_table symbols;
static struct cudli_hash_table bindings;

/* Held to walk the images or to remove one, and taken before `registry_lock`. */
static pthread_mutex_t removal_lock = PTHREAD_MUTEX_INITIALIZER;

atomic_uint cudli_rt_images_version;

struct cudli_rt_image *cudli_rt_add_image(const void *code, struct cudli_rt_loose_code *loose)
{
    struct cudli_rt_image *image = malloc(sizeof *image);
    if (!image)
        return NULL;
    *image = (struct cudli_rt_image){.code = code, .loose = loose, .link = &images, .major = -1};
    pthread_mutex_init(&image->load_lock, NULL);
    pthread_mutex_lock(&registry_lock);
    if (images) {
        images->link = &image->next;
    } else {
        cudli_hash_table_init(&symbols);
        cudli_hash_table_init(&bindings);
    }
    image->next = images;
    images = image;
    cudli_rt_images_version++;
    pthread_mutex_unlock(&registry_lock);
    return image;
}

struct cudli_rt_symbol *cudli_rt_add_symbol(struct cudli_rt_image *image, const void *host,
                                            const char *name, enum cudli_rt_symbol_kind kind)
{
    struct cudli_rt_symbol *symbol = image ? malloc(sizeof *symbol) : NULL;
    if (!symbol)
        return NULL;
    *symbol = (struct cudli_rt_symbol){.image = image, .name = name, .kind = kind};
    symbol->by_host.key = (uintptr_t)(host ? host : symbol);
    /* Another thread may be preparing a new context, and so reading the image's symbols. */
    pthread_mutex_lock(&image->load_lock);
    symbol->next = image->symbols;
    image->symbols = symbol;
    image->has_managed |= kind == CUDLI_RT_MANAGED;
    pthread_mutex_unlock(&image->load_lock);

    pthread_mutex_lock(&registry_lock);
    struct cudli_rt_symbol *first = cudli_hash_table_find(&symbols, symbol->by_host.key);
    if (first) {
        symbol->duplicate = first->duplicate;
        first->duplicate = symbol;
    } else {
        cudli_hash_table_add(&symbols, &symbol->by_host);
    }
    pthread_mutex_unlock(&registry_lock);
    return symbol;
}

static void free_bindings(struct cudli_rt_binding **link)
{
    while (*link) {
        struct cudli_rt_binding *binding = *link;
        *link = binding->next;
        if (binding->by_address.key)
            cudli_hash_table_remove(&bindings, &binding->by_address);
        free(binding);
    }
}

static void remove_symbol(struct cudli_rt_symbol *symbol)
{
    struct cudli_rt_symbol *before = cudli_hash_table_find(&symbols, symbol->by_host.key);
    if (before == symbol) {
        cudli_hash_table_remove(&symbols, &symbol->by_host);
        if (symbol->duplicate)
            cudli_hash_table_add(&symbols, &symbol->duplicate->by_host);
    } else {
        while (before->duplicate != symbol)
            before = before->duplicate;
        before->duplicate = symbol->duplicate;
    }
    free_bindings(&symbol->bindings);
    free(symbol);
}

static void remove_image(struct cudli_rt_image *image)
{
    pthread_mutex_lock(&removal_lock);
    pthread_mutex_lock(&registry_lock);
    while (image->symbols) {
        struct cudli_rt_symbol *symbol = image->symbols;
        image->symbols = symbol->next;
        remove_symbol(symbol);
    }
    *image->link = image->next;
    if (image->next)
        image->next->link = image->link;
    if (!images) {
        cudli_hash_table_destroy(&symbols);
        cudli_hash_table_destroy(&bindings);
    }
    cudli_rt_images_version++;
    pthread_mutex_unlock(&registry_lock);
    pthread_mutex_unlock(&removal_lock);

    cudli_rt_unload_image(image);
    cudli_rt_free_loose_code(image->loose);
    pthread_mutex_destroy(&image->load_lock);
    free(image);
}

void cudli_rt_unload_all_images(void)
{
    while (images)
        remove_image(images);
}

cudaError_t cudli_rt_each_image(cudaError_t (*visit)(struct cudli_rt_image *image))
{
    cudaError_t status = cudaSuccess;
    pthread_mutex_lock(&removal_lock);
    /* Images are added at the front, so the rest of the list stays as it is. */
    pthread_mutex_lock(&registry_lock);
    struct cudli_rt_image *image = images;
    pthread_mutex_unlock(&registry_lock);
    for (; image && status == cudaSuccess; image = image->next)
        status = visit(image);
    pthread_mutex_unlock(&removal_lock);
    return status;
}

static struct cudli_rt_symbol *look_up(const void *host, bool kernel)
{
    if (!images)
        return NULL;
    struct cudli_rt_symbol *symbol = cudli_hash_table_find(&symbols, (uintptr_t)host);
    if (symbol)
        return symbol->kind == (kernel ? CUDLI_RT_KERNEL : CUDLI_RT_VARIABLE) ? symbol : NULL;
    /* Host code names a managed variable by its address on the device. */
    const struct cudli_rt_binding *binding = cudli_hash_table_find(&bindings, (uintptr_t)host);
    return !kernel && binding && binding->symbol->kind == CUDLI_RT_MANAGED ? binding->symbol : NULL;
}

struct cudli_rt_symbol *cudli_rt_find_symbol(const void *host, bool kernel)
{
    if (cudli_rt_in_child)
        return NULL;
    pthread_mutex_lock(&registry_lock);
    struct cudli_rt_symbol *symbol = look_up(host, kernel);
    pthread_mutex_unlock(&registry_lock);
    return symbol;
}

const void *cudli_rt_host_of_function(cudl_function function)
{
    pthread_mutex_lock(&registry_lock);
    const struct cudli_rt_binding *binding =
        images ? cudli_hash_table_find(&bindings, (uintptr_t)function) : NULL;
    bool found = binding && binding->symbol->kind == CUDLI_RT_KERNEL;
    uintptr_t host = found ? (uintptr_t)binding->symbol->by_host.key : 0;
    pthread_mutex_unlock(&registry_lock);
    return (const void *)host;
}

cudaError_t cudli_rt_remember(struct cudli_rt_symbol *symbol, struct cudli_rt_location location)
{
    struct cudli_rt_binding *binding = malloc(sizeof *binding);
    if (!binding)
        return cudaErrorMemoryAllocation;
    *binding = (struct cudli_rt_binding){
        {.key = (uintptr_t)location.address}, cudli_rt_thread.context_id, location, symbol, NULL};

    pthread_mutex_lock(&registry_lock);
    struct cudli_rt_binding *older = cudli_hash_table_find(&bindings, binding->by_address.key);
    if (older) {
        cudli_hash_table_remove(&bindings, &older->by_address);
        older->by_address.key = 0;
    }
    cudli_hash_table_add(&bindings, &binding->by_address);
    binding->next = symbol->bindings;
    symbol->bindings = binding;
    /* Nothing says when a context ends, so the oldest bindings are dropped to bound the list. */
    struct cudli_rt_binding **link = &binding->next;
    for (int kept = 0; *link && kept < 2 * cudli_rt_devices_count + 8; kept++)
        link = &(*link)->next;
    free_bindings(link);
    pthread_mutex_unlock(&registry_lock);
    return cudaSuccess;
}

cudaError_t cudli_rt_locate(const void *host, bool kernel, bool *known,
                            struct cudli_rt_location *location)
{
    uint64_t context_id = cudli_rt_thread.context_id;
    pthread_mutex_lock(&registry_lock);
    struct cudli_rt_symbol *symbol = look_up(host, kernel);
    const struct cudli_rt_binding *binding = symbol ? symbol->bindings : NULL;
    while (binding && binding->context_id != context_id)
        binding = binding->next;
    if (binding)
        *location = binding->location;
    pthread_mutex_unlock(&registry_lock);

    *known = symbol != NULL;
    if (binding || !symbol)
        return cudaSuccess;
    CUDLI_RETURN_ON_ERROR(cudli_rt_load_symbol(symbol, location));
    return cudli_rt_remember(symbol, *location);
}

/* The compiler's calls have no way to fail, so the next call that has one reports it. */
static void *check_memory(void *allocated)
{
    if (!allocated)
        cudli_rt_start_status = cudaErrorMemoryAllocation;
    return allocated;
}

void **cudli_rt_register_image(void *wrapper)
{
    return cudli_rt_in_child ? NULL : check_memory(cudli_rt_add_image(wrapper, NULL));
}

static void register_symbol(void **image, const void *host, const char *name,
                            enum cudli_rt_symbol_kind kind)
{
    if (!cudli_rt_in_child)
        check_memory(cudli_rt_add_symbol((struct cudli_rt_image *)image, host, name, kind));
}

void cudli_rt_register_kernel(void **image, const void *host, const char *name)
{
    register_symbol(image, host, name, CUDLI_RT_KERNEL);
}

void cudli_rt_register_variable(void **image, const void *host, const char *name)
{
    register_symbol(image, host, name, CUDLI_RT_VARIABLE);
}

void cudli_rt_register_managed(void **image, void **host_pointer, const char *name)
{
    register_symbol(image, host_pointer, name, CUDLI_RT_MANAGED);
}

void cudli_rt_unregister_image(void **image)
{
    /* Once the runtime has been taken down, its images are gone already. */
    if (image && !cudli_rt_in_child && cudli_rt_start_status != cudaErrorCudartUnloading &&
        !cudli_rt_exiting)
        remove_image((struct cudli_rt_image *)image);
}
