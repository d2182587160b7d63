/* Finds the oldest driver that serves each call, natively and through cudl's bridges. */
#include "audit.h"

#include "../command.h"
#include "bridges/bridges.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* NVIDIA's other libraries whose calls are named like the driver's. */
static const char *const foreign_prefixes[] = {"cuFile", "cuObj"};

/* The calls of the runtime library that do nothing but make one driver call. */
static const struct runtime_call {
    const char *symbol;
    const char *driver_call;
} runtime_calls[] = {
#include "runtime_calls.h"
};

static const char *name_of(size_t slot)
{
    return cudli_row_name(&cudli_driver_registry, slot);
}

/* Whether `symbol` is `prefix` followed by a capital letter, as in cuInit and cudaMalloc. */
static bool has_family(struct cudli_view symbol, const char *prefix)
{
    return cudli_view_starts(symbol, prefix) && symbol.size > strlen(prefix) &&
           isupper((unsigned char)symbol.data[strlen(prefix)]);
}

bool audit_is_driver_call(struct cudli_view symbol)
{
    char name[128];
    if (symbol.size >= sizeof name || !has_family(symbol, "cu"))
        return false;
    snprintf(name, sizeof name, "%.*s", (int)symbol.size, symbol.data);
    return cudli_slot_find(name) < CUDLI_SLOT_COUNT;
}

void audit_note_import(struct audit *audit, struct cudli_view symbol, const char *library)
{
    audit->runtime.called |= has_family(symbol, "cuda") || has_family(symbol, "__cuda");
    if (cudli_view_starts(symbol, "cuGetProcAddress") ||
        cudli_view_equal(symbol, cudli_view_of("cudl_table_get")))
        audit->notes |= NOTE_LOOKS_UP_CALLS;
    if (has_family(symbol, "cu") || has_family(symbol, "cuda"))
        name_set_add(audit, &audit->imported, symbol);
    if (!has_family(symbol, "cu"))
        return;
    bool foreign = library && strcasecmp(library, "nvcuda.dll") != 0;
    for (size_t i = 0; i < CUDLI_COUNT_OF(foreign_prefixes); i++)
        foreign |= cudli_view_starts(symbol, foreign_prefixes[i]);
    if (foreign)
        name_set_add(audit, &audit->foreign, symbol);
}

void audit_note_definition(struct audit *audit, struct cudli_view symbol)
{
    if (has_family(symbol, "cu"))
        name_set_add(audit, &audit->defined, symbol);
}

size_t audit_find_dropin_calls(struct audit *audit, struct cudli_view file)
{
    size_t count = 0;
    /* The registry's generator writes this before each name: see dropin_source() in emit.py. */
    while (audit_skip_past(&file, "cudl-dropin calls ")) {
        struct cudli_view symbol = {file.data, 0};
        while (symbol.size < file.size &&
               (isalnum((unsigned char)file.data[symbol.size]) || file.data[symbol.size] == '_'))
            symbol.size++;
        count += has_family(symbol, "cu");
        audit_note_import(audit, symbol, NULL);
    }
    return count;
}

/* Runs the loader's own bridging on imagined drivers, each with just the exports of one release. */
static void find_oldest_with_bridges(int oldest[CUDLI_SLOT_COUNT])
{
    static struct cudli_state state;
    static cudl_table unused;
    const struct cudli_row *rows = cudli_driver_registry.rows;
    int newest = 0;
    for (size_t slot = 0; slot < CUDLI_SLOT_COUNT; slot++)
        newest = rows[slot].since > newest ? rows[slot].since : newest;
    for (state.version = CUDLI_OLDEST_DRIVER; state.version <= newest; state.version += 10) {
        for (size_t slot = 0; slot < CUDLI_SLOT_COUNT; slot++)
            state.states[slot] =
                rows[slot].since <= state.version ? CUDL_SYMBOL_NATIVE : CUDL_SYMBOL_MISSING;
        cudli_bridge_all(&state, &unused);
        for (size_t slot = 0; slot < CUDLI_SLOT_COUNT; slot++)
            if (!oldest[slot] && state.states[slot] != CUDL_SYMBOL_MISSING)
                oldest[slot] = state.version;
    }
}

/* cuMemAlloc_v2 and cuLaunchKernel_ptsz are cuMemAlloc and cuLaunchKernel in a program's source. */
static struct cudli_view source_name(const char *symbol)
{
    return (struct cudli_view){symbol, strcspn(symbol, "_")};
}

static bool is_optional(const struct audit *audit, const char *symbol)
{
    return name_set_has(&audit->optional, cudli_view_of(symbol)) ||
           name_set_has(&audit->optional, source_name(symbol));
}

static void warn_of_unused_optional_names(const struct audit *audit)
{
    struct cudli_name_table used = {0};
    const char *name;
    for (size_t i = 0; (name = name_set_at(&audit->imported, i)); i++) {
        cudli_name_table_add(&used, cudli_view_of(name), 0);
        cudli_name_table_add(&used, source_name(name), 0);
    }
    for (size_t i = 0; (name = name_set_at(&audit->optional, i)); i++)
        if (!cudli_name_table_find(&used, cudli_view_of(name)))
            cli_warn("--optional names %s, which the input does not call", name);
    cudli_name_table_free(&used);
}

static void list_unknown_names(struct audit *audit, const struct cudli_name_table *known)
{
    const char *name;
    for (size_t i = 0; (name = name_set_at(&audit->imported, i)); i++) {
        struct cudli_view view = cudli_view_of(name);
        if (!has_family(view, "cu") || cudli_name_table_find(known, view) ||
            name_set_has(&audit->defined, view))
            continue;
        name_set_add(audit, &audit->unknown, view);
        if (!name_set_has(&audit->foreign, view) && !is_optional(audit, name))
            name_set_add(audit, &audit->unvouched, view);
    }
}

/* Adds a runtime call whose feature is newer than the oldest driver, such as cudaMallocAsync. */
static void add_runtime_call(struct audit *audit, const struct runtime_call *call,
                             const struct cudli_name_table *known, const int *with_cudl)
{
    char per_thread[128];
    snprintf(per_thread, sizeof per_thread, "%s_ptsz", call->symbol);
    bool plain = name_set_has(&audit->imported, cudli_view_of(call->symbol));
    if (!plain && !name_set_has(&audit->imported, cudli_view_of(per_thread)))
        return;
    /* NVIDIA's runtime may use any version of the driver call, so the first version counts. */
    const struct cudli_name *first = cudli_name_table_find(known, source_name(call->driver_call));
    const struct cudli_name *used = cudli_name_table_find(known, cudli_view_of(call->driver_call));
    int since = first && used ? cudli_driver_registry.rows[first->value].since : 0;
    if (since <= CUDLI_OLDEST_DRIVER)
        return;
    const char *symbol = plain ? call->symbol : per_thread;
    audit_add_need(audit, (struct need){
                              .kind = NEED_RUNTIME_CALL,
                              .name = audit_format(audit, "%s", symbol),
                              .without_cudl.version = since,
                              .with_cudl.version = with_cudl[used->value],
                              .optional = is_optional(audit, symbol),
                              .missing = audit->gate && with_cudl[used->value] > audit->gate,
                          });
}

void audit_add_call_needs(struct audit *audit)
{
    int with_cudl[CUDLI_SLOT_COUNT] = {0};
    find_oldest_with_bridges(with_cudl);
    struct cudli_name_table known = {0};
    for (size_t slot = 0; slot < CUDLI_SLOT_COUNT; slot++) {
        const char *symbol = name_of(slot);
        cudli_name_table_add(&known, cudli_view_of(symbol), slot);
        if (!name_set_has(&audit->imported, cudli_view_of(symbol)))
            continue;
        audit_add_need(audit, (struct need){
                                  .kind = NEED_CALL,
                                  .name = audit_format(audit, "%s", symbol),
                                  .without_cudl.version = cudli_driver_registry.rows[slot].since,
                                  .with_cudl.version = with_cudl[slot],
                                  .optional = is_optional(audit, symbol),
                                  .missing = audit->gate && with_cudl[slot] > audit->gate,
                              });
    }
    for (size_t i = 0; i < CUDLI_COUNT_OF(runtime_calls); i++)
        add_runtime_call(audit, &runtime_calls[i], &known, with_cudl);
    audit->out_of_memory |= known.failed;
    list_unknown_names(audit, &known);
    cudli_name_table_free(&known);
    warn_of_unused_optional_names(audit);
}
