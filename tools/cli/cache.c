#include "base/error.h"
#include "command.h"
#include "json.h"

#include <cudl/cache.h>

#include <string.h>
#include <time.h>

static const char *const kind_names[] = {
    [CUDL_CODE_PTX] = "ptx",
    [CUDL_CODE_CUBIN] = "cubin",
    [CUDL_CODE_LTO_IR] = "ltoir",
};

static bool write_entry_json(const cudl_cache_entry *entry, void *user)
{
    (void)user;
    json_object(NULL);
    json_string("path", entry->path);
    json_bool("readable", entry->readable);
    json_string("name", entry->readable ? entry->name : NULL);
    json_string("arch", entry->readable ? entry->arch : NULL);
    json_string("kind", kind_names[entry->kind]);
    json_string("compiler", entry->readable ? entry->compiler : NULL);
    json_integer("bytes", (long long)entry->bytes);
    json_integer("last_used", entry->last_used);
    json_end();
    return false;
}

static const char *size_text(uint64_t bytes, char text[24])
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < CUDLI_COUNT_OF(units); unit++)
        amount /= 1024;
    snprintf(text, 24, "%.*f %s", unit > 0, amount, units[unit]);
    return text;
}

static bool write_entry_text(const cudl_cache_entry *entry, void *user)
{
    (void)user;
    char size[24];
    char when[24] = "";
    const struct tm *local = localtime(&(time_t){(time_t)entry->last_used});
    if (local)
        strftime(when, sizeof when, "%Y-%m-%d %H:%M", local);
    printf("%-16s  %10s  ", when, size_text(entry->bytes, size));
    if (!entry->readable) {
        printf("%sdamaged, or from a later cudl%s\n", cli_style(CLI_WARN), cli_style(CLI_PLAIN));
        return false;
    }
    printf("%-5s  %-12s  %-12s  ", kind_names[entry->kind], entry->arch, entry->compiler);
    for (const char *at = entry->name; *at; at++)
        putchar((unsigned char)*at < ' ' ? '?' : *at);
    putchar('\n');
    return false;
}

static cudl_status list(const cudl_cache_info *info, bool json)
{
    if (json) {
        json_object(NULL);
        json_string("folder", info->folder);
        json_integer("limit", info->limit < INT64_MAX ? (long long)info->limit : INT64_MAX);
        json_integer("bytes", (long long)info->bytes);
        json_list("entries");
        cudl_status status = cudl_cache_list(info->folder, write_entry_json, NULL);
        json_end();
        json_end();
        return status;
    }
    char size[24];
    char limit[24];
    cudl_status status = cudl_cache_list(info->folder, write_entry_text, NULL);
    printf("%s%s: %llu %s, %s of %s%s\n", info->entries ? "\n" : "", info->folder,
           (unsigned long long)info->entries, info->entries == 1 ? "entry" : "entries",
           size_text(info->bytes, size), size_text(info->limit, limit),
           info->limit ? "" : " (off)");
    return status;
}

static cudl_status clear(const cudl_cache_info *info, bool json)
{
    uint64_t removed;
    cudl_status status = cudl_cache_clear(info->folder, &removed);
    if (json) {
        json_object(NULL);
        json_string("folder", info->folder);
        json_integer("removed", (long long)removed);
        json_end();
    } else {
        printf("%s: removed %llu %s\n", info->folder, (unsigned long long)removed,
               removed == 1 ? "entry" : "entries");
    }
    return status;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"json", no_argument, NULL, 'j'}, {0}};
    bool json = false;
    while (cli_next_option(argc, argv, "", options) != -1)
        json = true;
    const char *action = optind < argc ? argv[optind] : "list";
    bool clearing = strcmp(action, "clear") == 0;
    if (argc - optind > 1 || (!clearing && strcmp(action, "list") != 0))
        return cli_fail(CLI_USAGE, "takes \"list\" or \"clear\", not \"%s\"", argv[argc - 1]);
    cudl_cache_info info = {.size = sizeof info};
    cudl_status status = cudl_cache_get_info(NULL, &info);
    if (status == CUDL_SUCCESS)
        status = clearing ? clear(&info, json) : list(&info, json);
    if (status != CUDL_SUCCESS)
        return cli_fail(status == CUDL_ERROR_BAD_SETTING ? CLI_USAGE : CLI_NO, "%s",
                        cudl_last_error());
    return CLI_FINE;
}

const struct cli_command cli_cache = {
    .name = "cache",
    .summary = "List or clear the cache of compiled kernels",
    .help = "Usage: cudl cache [list|clear] [--json]\n"
            "\n"
            "Lists the entries, the most recently used first, or deletes them. No other file is\n"
            "ever deleted. The cache is in CUDL_CACHE_DIR, or else in cudl under the user's cache\n"
            "folder. CUDL_CACHE_LIMIT sets its size, and 0 turns it off.\n"
            "\n"
            "Options:\n"
            "  --json  Print {folder, limit, bytes, entries}, or for clear {folder, removed}\n"
            "\n"
            "Example:\n"
            "  cudl cache clear\n",
    .run = run,
};
