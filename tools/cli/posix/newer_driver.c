/* Lets a program under `cudl run` reach the exports of a driver that is newer than cudl. */
#include "../run.h"

#include "dropin/cuda/undeclared.h"
#include "state.h"

static bool is_known(const char *name)
{
#define LISTED(call) " " #call
    char word[128];
    snprintf(word, sizeof word, " %s ", name);
    return cudli_slot_find(name) < CUDLI_SLOT_COUNT ||
           strstr(CUDLI_UNDECLARED_CALLS(LISTED) " ", word);
}

bool cli_driver_has_newer_calls(const char *driver)
{
    struct cudli_elf elf;
    if (!cli_program_map(driver, &elf))
        return false;
    struct cudli_elf_section table = cudli_elf_section_named(&elf, ".dynsym");
    for (size_t i = 0; i < cudli_elf_symbol_count(&table); i++) {
        struct cudli_elf_symbol symbol = cudli_elf_symbol_at(&elf, &table, i);
        const char *name = symbol.name;
        bool is_call = strncmp(name, "cu", 2) == 0 && name[2] >= 'A' && name[2] <= 'Z';
        if (symbol.section && is_call && !is_known(name))
            return true;
    }
    return false;
}
