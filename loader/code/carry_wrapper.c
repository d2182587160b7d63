/* Carries the wrapper that a runtime-API program passes in place of a fatbin. */
#include "carry.h"

#include "elf.h"

#include <string.h>

/* libcudadevrt, NVIDIA's library for launches from the device, has no PTX for most GPUs. */
static bool is_device_runtime(struct cudli_view fatbin)
{
    struct cudli_view entries;
    struct cudli_fatbin_entry entry;
    struct cudli_bytes storage = {0};
    struct cudli_view code;
    struct cudli_elf cubin;
    bool found = false;
    if (cudli_fatbin_open(fatbin, &entries) == CUDL_SUCCESS &&
        cudli_fatbin_next(&entries, &entry) && entry.kind == CUDLI_ENTRY_CUBIN &&
        cudli_fatbin_unpack(&entry, &storage, &code) == CUDL_SUCCESS &&
        cudli_elf_open(code, &cubin) == CUDL_SUCCESS) {
        struct cudli_elf_section symbols = cudli_elf_section_named(&cubin, ".symtab");
        for (size_t i = 0; !found && i < cudli_elf_symbol_count(&symbols); i++) {
            struct cudli_elf_symbol symbol = cudli_elf_symbol_at(&cubin, &symbols, i);
            found = symbol.section && strcmp(symbol.name, "__CNPRT_VERSION_NUMBER__") == 0;
        }
    }
    cudli_bytes_free(&storage);
    return found;
}

/*
 * Fills `inputs` with a new list of addresses, and then the fatbins that had to change.
 *
 * If only PTX was linked, nvcc lists libcudadevrt whether the program uses it or not. That library
 * is then left out, and the driver's link fails only if the program did use it.
 */
static cudl_status carry_link_inputs(struct cudli_fatbin_wrapper *wrapper,
                                     struct cudli_recipient recipient, bool only_ptx,
                                     struct cudli_bytes *inputs)
{
    const char *const *given = wrapper->inputs;
    size_t count = 0;
    while (given[count])
        count++;
    recipient.linking = true;
    size_t list_size = (count + 1) * sizeof *given;
    size_t kept = 0;
    cudli_bytes_add(inputs, (struct cudli_view){(const char *)given, list_size});
    for (size_t i = 0; i < count && !inputs->failed; i++) {
        struct cudli_view input = cudli_image_measure(given[i]);
        struct cudli_bytes carried = {0};
        cudl_status status = cudli_image_carry(input, &recipient, &carried);
        if (status == CUDL_SUCCESS) {
            ((const char **)inputs->data)[kept++] = carried.size ? NULL : given[i];
            cudli_bytes_add(inputs, cudli_bytes_view(&carried));
        }
        cudli_bytes_free(&carried);
        if (status != CUDL_SUCCESS && !(only_ptx && is_device_runtime(input)))
            return status;
    }
    if (inputs->failed)
        return cudli_carry_fail_memory();
    if (inputs->size == list_size && kept == count)
        return CUDL_SUCCESS;

    /* Only now that the block no longer moves can the list point into it. */
    const char **list = (const char **)inputs->data;
    const char *next = inputs->data + list_size;
    for (size_t i = 0; i < kept; i++) {
        if (!list[i]) {
            list[i] = next;
            next += cudli_image_measure(next).size;
        }
    }
    list[kept] = NULL;
    wrapper->inputs = list;
    return CUDL_SUCCESS;
}

cudl_status cudli_wrapper_carry(struct cudli_fatbin_wrapper *wrapper,
                                const struct cudli_recipient *recipient, struct cudli_bytes *fatbin,
                                struct cudli_bytes *inputs)
{
    static const _Alignas(8) char empty_fatbin[16] = CUDLI_FATBIN_MAGIC "\1\0\x10";
    struct cudli_view image = cudli_image_measure(wrapper->fatbin);
    cudl_status status = cudli_image_carry(image, recipient, fatbin);
    bool carried = status == CUDL_SUCCESS && fatbin->size > 0;
    if (carried)
        wrapper->fatbin = fatbin->data;
    if (carried || wrapper->version != 2 || !wrapper->inputs)
        return status;

    /* If the result of the device link does not suit, the driver links the inputs again. */
    struct cudli_view entries;
    CUDLI_RETURN_ON_ERROR(cudli_fatbin_open(image, &entries));
    if (cudli_entries_check(entries, recipient, false) == CUDL_SUCCESS)
        return CUDL_SUCCESS;
    if (status != CUDL_SUCCESS)
        wrapper->fatbin = empty_fatbin;
    return carry_link_inputs(wrapper, *recipient, entries.size == 0, inputs);
}
