#include "base/settings.h"
#include "bridges/bridges.h"
#include "command.h"
#include "json.h"
#include "listing.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A bound on the driver, and for each call the oldest driver that serves it. */
struct bound {
    int version;
    int needs[CUDLI_SLOT_COUNT];
};

struct audit {
    struct listing listing;
    struct bound linked; /* with -lcuda */
    struct bound bridged;
    int gate; /* --cuda, or 0 */
};

enum selection {
    SETS_LINKED,
    SETS_BRIDGED,
    BRIDGED_THERE,
    MISSING_THERE
};

static const char *name_of(size_t slot)
{
    return cudli_row_name(&cudli_driver_registry, slot);
}

/* Runs the loader's own bridging on a driver that exports just what `version` brought. */
static void note_served(int version, int *needs)
{
    static struct cudli_state state;
    static cudl_table unused;
    state.version = version;
    for (size_t slot = 0; slot < CUDLI_SLOT_COUNT; slot++)
        state.states[slot] = cudli_driver_registry.rows[slot].since <= version
                                 ? CUDL_SYMBOL_NATIVE
                                 : CUDL_SYMBOL_MISSING;
    cudli_bridge_all(&state, &unused);
    for (size_t slot = 0; slot < CUDLI_SLOT_COUNT; slot++)
        if (!needs[slot] && state.states[slot] != CUDL_SYMBOL_MISSING)
            needs[slot] = version;
}

static void find_bounds(struct audit *audit)
{
    int newest = 0;
    for (size_t slot = 0; slot < CUDLI_SLOT_COUNT; slot++) {
        int since = audit->linked.needs[slot] = cudli_driver_registry.rows[slot].since;
        newest = since > newest ? since : newest;
    }
    for (int version = CUDLI_OLDEST_DRIVER; version <= newest; version += 10)
        note_served(version, audit->bridged.needs);
    struct bound *bounds[] = {&audit->linked, &audit->bridged};
    for (size_t i = 0; i < 2; i++)
        for (size_t slot = 0; slot < CUDLI_SLOT_COUNT; slot++)
            if (audit->listing.used[slot] && bounds[i]->needs[slot] > bounds[i]->version)
                bounds[i]->version = bounds[i]->needs[slot];
}

static bool is_selected(const struct audit *audit, enum selection selection, size_t slot)
{
    int linked = audit->linked.needs[slot];
    int bridged = audit->bridged.needs[slot];
    int there = audit->gate ? audit->gate : audit->bridged.version;
    if (!audit->listing.used[slot])
        return false;
    switch (selection) {
    case SETS_LINKED:
        return linked == audit->linked.version;
    case SETS_BRIDGED: /* no call is to blame for cudl's own floor */
        return bridged == audit->bridged.version && bridged > CUDLI_OLDEST_DRIVER;
    case BRIDGED_THERE:
        return bridged <= there && linked > there;
    case MISSING_THERE:
        break;
    }
    return bridged > there;
}

/* Other libraries use the prefix too, but a new version of a known call is surely the driver's. */
static bool is_newer_version(const char *unknown)
{
    char base[256];
    snprintf(base, sizeof base, "%.*s", (int)strcspn(unknown, "_"), unknown);
    return strncmp(unknown + strlen(base), "_v", 2) == 0 &&
           cudli_slot_find(base) < CUDLI_SLOT_COUNT;
}

static bool saw_nothing(const struct audit *audit)
{
    return !audit->linked.version && !audit->listing.unknown_count;
}

static bool passes(const struct audit *audit)
{
    for (size_t i = 0; audit->gate && i < audit->listing.unknown_count; i++)
        if (is_newer_version(audit->listing.unknown[i]))
            return false;
    return !audit->gate || (!saw_nothing(audit) && audit->bridged.version <= audit->gate);
}

static void write_json_calls(const struct audit *audit, const char *key, enum selection selection)
{
    json_list(key);
    for (size_t slot = 0; slot < CUDLI_SLOT_COUNT; slot++)
        if (is_selected(audit, selection, slot))
            json_string(NULL, name_of(slot));
    json_end();
}

static void write_json_bound(const struct audit *audit, const char *key, int version,
                             enum selection selection)
{
    if (!version) {
        json_string(key, NULL);
        return;
    }
    json_object(key);
    json_integer("version", version);
    write_json_calls(audit, "set_by", selection);
    json_end();
}

static void write_json(const struct audit *audit)
{
    json_object(NULL);
    json_bool("ok", passes(audit));
    write_json_bound(audit, "with_lcuda", audit->linked.version, SETS_LINKED);
    write_json_bound(audit, "with_cudl", audit->bridged.version, SETS_BRIDGED);
    write_json_calls(audit, "bridged", BRIDGED_THERE);
    write_json_calls(audit, "missing", MISSING_THERE);
    json_list("unknown");
    for (size_t i = 0; i < audit->listing.unknown_count; i++)
        json_string(NULL, audit->listing.unknown[i]);
    json_end();
    json_list("calls");
    for (size_t slot = 0; slot < CUDLI_SLOT_COUNT; slot++) {
        if (!audit->listing.used[slot])
            continue;
        json_object(NULL);
        json_string("symbol", name_of(slot));
        json_integer("since", audit->linked.needs[slot]);
        json_integer("with_cudl", audit->bridged.needs[slot]);
        json_end();
    }
    json_end();
    json_bool("uses_runtime", audit->listing.uses_runtime);
    json_end();
}

/* The heading shows only if some call is selected. */
static void write_calls(const struct audit *audit, const char *heading, enum selection selection)
{
    for (size_t slot = 0; slot < CUDLI_SLOT_COUNT; slot++) {
        if (!is_selected(audit, selection, slot))
            continue;
        printf("%s  %s", heading, name_of(slot));
        if (selection == MISSING_THERE)
            printf(" needs CUDA %d.%d", CUDLI_VERSION_PARTS(audit->bridged.needs[slot]));
        putchar('\n');
        heading = "";
    }
}

static void write_bounds(const struct audit *audit)
{
    printf("Oldest driver with -lcuda: CUDA %d.%d\n", CUDLI_VERSION_PARTS(audit->linked.version));
    write_calls(audit, "", SETS_LINKED);
    printf("Oldest driver with cudl:   CUDA %d.%d\n", CUDLI_VERSION_PARTS(audit->bridged.version));
    write_calls(audit, "", SETS_BRIDGED);
    if (audit->gate)
        printf("On CUDA %d.%d with cudl:    %s%s%s\n", CUDLI_VERSION_PARTS(audit->gate),
               cli_style(passes(audit) ? CLI_GOOD : CLI_BAD),
               passes(audit) ? "every call is served" : "calls are missing", cli_style(CLI_PLAIN));
    write_calls(audit, "", MISSING_THERE);
    write_calls(audit, "Bridged there, so arguments that only newer drivers take are refused:\n",
                BRIDGED_THERE);
}

static void write_text(const struct audit *audit)
{
    const struct listing *listing = &audit->listing;
    if (audit->linked.version)
        write_bounds(audit);
    else
        printf("The input has no CUDA driver symbol%s.\n",
               listing->unknown_count ? " that cudl knows" : "");
    if (saw_nothing(audit) && !listing->uses_runtime)
        puts("A program linked with cudl-dropin imports none; audit its objects: nm -u *.o");
    for (size_t i = 0; i < listing->unknown_count; i++)
        printf("%s  %s\n", i == 0 ? "Unknown, so newer than cudl or from another library:\n" : "",
               listing->unknown[i]);
    if (listing->uses_runtime)
        puts("It calls the runtime library, which needs a driver of its own major version or "
             "later.");
}

static int read_input(struct listing *listing, const char *path)
{
    char *text = cli_read_text(path);
    if (!text)
        return cli_fail(CLI_USAGE, "give a list of symbols, as in `nm -u app | cudl audit`");
    bool read = listing_read(listing, text);
    free(text);
    if (listing->cut_short)
        return cli_fail(CLI_USAGE, "the input has names that are cut short; use readelf -W");
    return read ? CLI_FINE : cli_fail(CLI_NO, "out of memory");
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"cuda", required_argument, NULL, 'c'},
        {"json", no_argument, NULL, 'j'},
        {0},
    };
    struct audit audit = {0};
    bool json = false;
    for (int option; (option = cli_next_option(argc, argv, "", options)) != -1;) {
        if (option == 'j')
            json = true;
        else if (!cli_parse_version("--cuda", optarg, &audit.gate))
            return CLI_USAGE;
    }
    if (optind == argc && isatty(STDIN_FILENO))
        return cli_fail(CLI_USAGE, "name a file, or pipe in symbols: nm -u app | cudl audit");

    int status = optind == argc ? read_input(&audit.listing, "-") : CLI_FINE;
    for (int i = optind; i < argc && status == CLI_FINE; i++)
        status = read_input(&audit.listing, argv[i]);
    if (status == CLI_FINE) {
        find_bounds(&audit);
        (json ? write_json : write_text)(&audit);
        status = passes(&audit) ? CLI_FINE : CLI_NO;
        /* A gate that passed on no input would also pass when nm had failed. */
        if (audit.gate && saw_nothing(&audit))
            status = cli_fail(CLI_USAGE, "--cuda has no driver symbol to check");
    }
    listing_free(&audit.listing);
    return status;
}

const struct cli_command cli_audit = {
    .name = "audit",
    .summary = "Find the oldest driver that a program needs",
    .help =
        "Usage: cudl audit [--cuda VERSION] [--json] [FILE]...\n"
        "\n"
        "Reads symbol names, as nm, objdump, readelf or dumpbin print them, from files or\n"
        "standard input. It gives the oldest driver that has them all, with -lcuda and with\n"
        "cudl, and the calls that set each bound. It needs no driver. A program linked with\n"
        "cudl-dropin imports no driver symbol, so list its object files instead.\n"
        "\n"
        "Options:\n"
        "  --cuda VERSION  Exit 1 if, with cudl, a call would be missing on this driver\n"
        "  --json          Print {ok, with_lcuda, with_cudl, bridged, missing, unknown, calls}\n"
        "\n"
        "Example:\n"
        "  nm -u *.o | cudl audit --cuda 11.4\n",
    .run = run,
};
