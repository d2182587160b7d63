#include "base/settings.h"
#include "command.h"
#include "json.h"

#include <cudl/loader.h>

static const char *const state_names[] = {
    [CUDL_SYMBOL_MISSING] = "missing",
    [CUDL_SYMBOL_NATIVE] = "native",
    [CUDL_SYMBOL_BRIDGED] = "bridged",
};

static void write_json(void)
{
    cudl_symbol_info info = {.size = sizeof info};
    json_list(NULL);
    for (size_t i = 0; cudl_symbol_get(i, &info) == CUDL_SUCCESS; i++) {
        json_object(NULL);
        json_string("symbol", info.symbol);
        json_integer("since", info.since);
        json_string("state", state_names[info.state]);
        json_string("via", info.via);
        json_end();
    }
    json_end();
}

static void write_text(const cudl_driver_info *driver)
{
    static const enum cli_style styles[] = {CLI_BAD, CLI_GOOD, CLI_WARN};
    size_t counts[3] = {0};
    cudl_symbol_info info = {.size = sizeof info};
    for (size_t i = 0; cudl_symbol_get(i, &info) == CUDL_SUCCESS; i++) {
        printf("%-54s %2d.%d  %s%s%s%s%s\n", info.symbol, CUDLI_VERSION_PARTS(info.since),
               cli_style(styles[info.state]), state_names[info.state], cli_style(CLI_PLAIN),
               info.via ? " via " : "", info.via ? info.via : "");
        counts[info.state]++;
    }
    printf("\n%s (%sCUDA %d.%d): %zu native, %zu bridged, %zu missing\n", driver->path,
           driver->simulated ? "simulated " : "", CUDLI_VERSION_PARTS(driver->version),
           counts[CUDL_SYMBOL_NATIVE], counts[CUDL_SYMBOL_BRIDGED], counts[CUDL_SYMBOL_MISSING]);
}

static int run(int argc, char **argv)
{
    bool json = cli_wants_json(argc, argv);
    cudl_driver_info driver = {.size = sizeof driver};
    if (cudl_driver_get_info(&driver) != CUDL_SUCCESS)
        return cli_fail(CLI_NO, "%s", cudl_last_error());
    if (json)
        write_json();
    else
        write_text(&driver);
    return CLI_FINE;
}

const struct cli_command cli_symbols = {
    .name = "symbols",
    .summary = "Show how each driver call is served: native, bridged or missing",
    .help = "Usage: cudl symbols [--json]\n"
            "\n"
            "Lists each driver export that cudl knows, the CUDA version that brought it, and how\n"
            "it is served here. It needs a driver file, but no GPU.\n"
            "\n"
            "Options:\n"
            "  --json  Print a list of {symbol, since, state, via}\n"
            "\n"
            "Example:\n"
            "  CUDL_MAX_CUDA=11.4 cudl symbols\n",
    .run = run,
};
