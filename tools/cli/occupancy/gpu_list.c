/* `cudl occupancy --list-gpus`: cudl's table of architectures, with the cards of each. */
#include "report.h"

#include "../command.h"
#include "../json.h"
#include "arch/tables.h"
#include "arch/targets.h"
#include "base/settings.h"

#include <string.h>

enum {
    KIB = 1024,
    LINE_WIDTH = 100,
    CARD_INDENT = 6,
};

static int number_of(const cudl_architecture *sm)
{
    return sm->major * 10 + sm->minor;
}

static void print_cards(int architecture)
{
    int column = 0;
    for (size_t i = 0; i < cudli_card_rows_count; i++) {
        const struct cudli_card_row *card = &cudli_card_rows[i];
        if (card->architecture != architecture)
            continue;
        char entry[64];
        int length = snprintf(entry, sizeof entry, card->sm_count ? "%s (%d)" : "%s", card->name,
                              card->sm_count);
        if (column && column + length + (int)strlen(", ,") > LINE_WIDTH) {
            puts(",");
            column = 0;
        }
        column += column ? printf(", %s", entry) : printf("%*s%s", CARD_INDENT, "", entry);
    }
    if (column)
        putchar('\n');
}

static void print_architecture(const cudl_architecture *sm)
{
    int first = cudli_arch_first_cuda(number_of(sm), 0);
    char cuda[16] = "-";
    if (first)
        snprintf(cuda, sizeof cuda, "%d.%d", CUDLI_VERSION_PARTS(first));
    printf("%s%-5s %-10s%s %5s %6d %6d %7d %8d %11d %10d %13d\n", cli_style(CLI_BOLD),
           phrase_capability(sm).text, sm->name, cli_style(CLI_PLAIN), cuda, sm->cores_per_sm,
           sm->warps_per_sm, sm->blocks_per_sm, sm->registers_per_sm, sm->registers_per_thread,
           sm->shared_per_sm / KIB, sm->shared_per_block_optin / KIB);
    print_cards(number_of(sm));
}

static void json_if_known(const char *key, int number)
{
    if (number)
        json_integer(key, number);
    else
        json_string(key, NULL);
}

static void json_architecture(const cudl_architecture *sm)
{
    json_object(NULL);
    json_string("arch", phrase_capability(sm).text);
    json_string("arch_name", sm->name);
    json_if_known("since", cudli_arch_first_cuda(number_of(sm), 0));
    json_integer("cores_per_sm", sm->cores_per_sm);
    json_integer("warps_per_sm", sm->warps_per_sm);
    json_integer("blocks_per_sm", sm->blocks_per_sm);
    json_integer("registers_per_sm", sm->registers_per_sm);
    json_integer("registers_per_block", sm->registers_per_block);
    json_integer("registers_per_thread", sm->registers_per_thread);
    json_integer("smem_per_sm", sm->shared_per_sm);
    json_integer("smem_per_block_optin", sm->shared_per_block_optin);
    json_if_known("barriers_per_sm", sm->barriers_per_sm);
    json_string("sources", sm->sources);
    json_list("cards");
    for (size_t i = 0; i < cudli_card_rows_count; i++) {
        if (cudli_card_rows[i].architecture != number_of(sm))
            continue;
        json_object(NULL);
        json_string("card", cudli_card_rows[i].name);
        json_if_known("sm_count", cudli_card_rows[i].sm_count);
        json_end();
    }
    json_end();
    json_end();
}

void print_gpu_list(bool json)
{
    if (json)
        json_list(NULL);
    else
        puts("Architecture      CUDA  Cores  Warps  Blocks  Regs/SM Regs/thread  Shared/SM  "
             "Shared/block");
    cudl_architecture sm = {.size = sizeof sm};
    for (size_t i = 0; cudl_architecture_get_at(i, &sm) == CUDL_SUCCESS; i++)
        (json ? json_architecture : print_architecture)(&sm);
    if (json)
        json_end();
    else
        puts("\nShared memory is in KiB; a block's is with opt-in. A card's number is its SMs.");
}
