#include "request.h"

#include "../command.h"
#include "base/paths.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

static const struct option options[] = {
    {"arch", required_argument, NULL, 'a'},
    {"device", required_argument, NULL, 'D'},
    {"sms", required_argument, NULL, 'S'},
    {"block", required_argument, NULL, 'b'},
    {"regs", required_argument, NULL, 'r'},
    {"smem", required_argument, NULL, 's'},
    {"dynamic-smem", required_argument, NULL, 'd'},
    {"barriers", required_argument, NULL, 'B'},
    {"carveout", required_argument, NULL, 'c'},
    {"cache", required_argument, NULL, 'C'},
    {"partitioned", required_argument, NULL, 'P'},
    {"optin", no_argument, NULL, 'o'},
    {"oversized", no_argument, NULL, 'O'},
    {"cluster", required_argument, NULL, 'u'},
    {"groups", required_argument, NULL, 'g'},
    {"log", required_argument, NULL, 'l'},
    {"kernel", required_argument, NULL, 'k'},
    {"plot", required_argument, NULL, 'p'},
    {"list-gpus", no_argument, NULL, 'L'},
    {"json", no_argument, NULL, 'j'},
    {0},
};

static bool read_count(const char *option, const char *text, int least, int most, int *count)
{
    uint64_t number;
    if (!cli_parse_number(option, text, (uint64_t)most, &number))
        return false;
    *count = (int)number;
    if (*count < least)
        cli_fail(CLI_USAGE, "%s takes at least %d, not \"%s\"", option, least, text);
    return *count >= least;
}

/* Ends `*text` at the first of `separators`, and moves on past it, or to NULL at the end. */
static char *next_part(char **text, const char *separators)
{
    char *part = *text;
    char *end = part + strcspn(part, separators);
    *text = *end ? end + 1 : NULL;
    *end = '\0';
    return part;
}

/* A count, or a shape such as 16x16. */
static bool read_shape(const char *option, char *text, int *count)
{
    if (strncasecmp(text, "0x", 2) == 0 || !strchr("0123456789", *text))
        return read_count(option, text, 1, INT_MAX, count);
    for (*count = 1; text;) {
        int extent;
        if (!read_count(option, next_part(&text, "xX"), 1, INT_MAX, &extent))
            return false;
        if (__builtin_mul_overflow(*count, extent, count))
            return !cli_fail(CLI_USAGE, "%s takes at most %d in all", option, INT_MAX);
    }
    return true;
}

static bool read_word(const char *option, const char *text, const char *const *words,
                      const char *wanted, int *index)
{
    for (*index = 0; words[*index]; ++*index)
        if (strcasecmp(text, words[*index]) == 0)
            return true;
    return !cli_fail(CLI_USAGE, "%s takes %s, not \"%s\"", option, wanted, text);
}

static bool read_carveout(char *text, cudl_kernel_needs *needs)
{
    size_t length = strlen(text);
    if (length > 1 && text[length - 1] == '%')
        text[length - 1] = '\0';
    needs->flags |= CUDL_NEEDS_CARVEOUT;
    needs->carveout = -1;
    return strcasecmp(text, "default") == 0 ||
           read_count("--carveout", text, 0, 100, &needs->carveout);
}

static bool read_groups(char *text, struct request *request)
{
    for (request->group_count = 0; text; request->group_count++) {
        if (request->group_count == MOST_GROUPS)
            return !cli_fail(CLI_USAGE, "--groups takes at most %d groups", MOST_GROUPS);
        if (!read_count("--groups", next_part(&text, ","), 1, 256,
                        &request->groups[request->group_count]))
            return false;
    }
    return true;
}

static bool add_architecture(struct request *request, const cudl_architecture *architecture)
{
    if (request->architecture_count == MOST_ARCHITECTURES)
        return !cli_fail(CLI_USAGE, "--arch takes at most %d values", MOST_ARCHITECTURES);
    request->architectures[request->architecture_count++] = *architecture;
    return true;
}

static bool names_architecture(const char *text, cudl_architecture *architecture)
{
    architecture->size = sizeof *architecture;
    return cudl_architecture_parse(text, architecture) == CUDL_SUCCESS;
}

static bool read_architecture(const char *text, struct request *request)
{
    cudl_architecture each;
    if (names_architecture(text, &each))
        return add_architecture(request, &each);
    if (strcasecmp(text, "all") != 0)
        return !cli_fail(CLI_USAGE,
                         "--arch takes a name such as 9.0, sm_90, H100 or all, not \"%s\"", text);
    request->all = true;
    for (size_t i = 0; cudl_architecture_get_at(i, &each) == CUDL_SUCCESS; i++)
        if (!add_architecture(request, &each))
            return false;
    return true;
}

/* Values are separated by commas or semicolons. Spaces separate "8.6 9.0", but not "RTX 4090". */
static bool read_architectures(char *text, struct request *request)
{
    size_t before = request->architecture_count;
    while (text) {
        cudl_architecture named;
        char *part = next_part(&text, ",;");
        part += strspn(part, " \t");
        bool spaced = !names_architecture(part, &named) && strpbrk(part, "._");
        for (; part && *part; part += part ? strspn(part, " \t") : 0)
            if (!read_architecture(next_part(&part, spaced ? " \t" : ""), request))
                return false;
    }
    return request->architecture_count > before || read_architecture("", request);
}

static bool read_size(const char *option, const char *text, size_t *bytes)
{
    uint64_t number = 0;
    bool fine = cli_parse_size(option, text, UINT32_MAX, &number);
    *bytes = (size_t)number;
    return fine;
}

static bool read_kernel_option(int option, char *text, struct request *request)
{
    static const char *const caches[] = {"none", "shared", "l1", "equal", NULL};
    static const char *const modes[] = {"off", "on", "strict", NULL};
    cudl_kernel_needs *needs = &request->needs;
    int index;
    bool fine;
    switch (option) {
    case 'r':
        return read_count("--regs", text, 0, INT_MAX, &request->registers);
    case 's':
        if (!read_size("--smem", text, &needs->static_shared))
            return false;
        request->static_shared = (int64_t)needs->static_shared;
        return true;
    case 'd':
        return read_size("--dynamic-smem", text, &needs->dynamic_shared);
    case 'B':
        return read_count("--barriers", text, 0, INT_MAX, &request->barriers);
    case 'c':
        return read_carveout(text, needs);
    case 'C':
        fine = read_word("--cache", text, caches, "none, shared, l1 or equal", &index);
        needs->cache_preference = (cudl_l1_preference)index;
        return fine;
    case 'P':
        fine = read_word("--partitioned", text, modes, "off, on or strict", &index);
        needs->partitioned_caching = (cudl_partitioned_caching)index;
        return fine;
    default:
        needs->flags |= option == 'O' ? CUDL_NEEDS_OVERSIZED : CUDL_NEEDS_OPTIN;
        return true;
    }
}

static bool read_log_path(const char *path, struct request *request)
{
    if (request->log_path)
        return !cli_fail(CLI_USAGE, "unexpected argument \"%s\"; join several logs with cat", path);
    request->log_path = path;
    return true;
}

static bool read_option(int option, char *text, struct request *request)
{
    switch (option) {
    case 'a':
        return read_architectures(text, request);
    case 'D':
        return read_count("--device", text, 0, INT_MAX, &request->device);
    case 'S':
        return read_count("--sms", text, 1, UINT16_MAX, &request->sm_count);
    case 'b':
        return read_shape("--block", text, &request->block_size);
    case 'u':
        return read_shape("--cluster", text, &request->cluster_size);
    case 'g':
        return read_groups(text, request);
    case 'l':
        return read_log_path(text, request);
    case 'k':
        request->kernel_part = text;
        return true;
    case 'p':
        request->plot_path = text;
        return true;
    case 'L':
        request->list_gpus = true;
        return true;
    case 'j':
        request->json = true;
        return true;
    default:
        return read_kernel_option(option, text, request);
    }
}

/* Takes the further words of `--arch 8.0 9.0`. A file of such a name is the log. */
static bool read_more_architectures(int argc, char **argv, struct request *request)
{
    cudl_architecture named;
    struct cudli_file_info file;
    for (; optind < argc && *argv[optind] != '-'; optind++) {
        if (cudli_file_info(argv[optind], &file) == 0 || !names_architecture(argv[optind], &named))
            break;
        if (!add_architecture(request, &named))
            return false;
    }
    return true;
}

bool request_read(int argc, char **argv, struct request *request)
{
    request->needs.size = sizeof request->needs;
    request->device = request->registers = request->barriers = NOT_GIVEN;
    request->static_shared = NOT_GIVEN;
    for (int option; (option = cli_next_option(argc, argv, "", options)) != -1;)
        if (!read_option(option, optarg, request) ||
            (option == 'a' && !read_more_architectures(argc, argv, request)))
            return false;
    for (; optind < argc; optind++)
        if (!read_log_path(argv[optind], request))
            return false;
    if (request->device != NOT_GIVEN && request->architecture_count)
        return !cli_fail(CLI_USAGE, "give --arch or --device, not both");
    if (request->group_count && !request->cluster_size)
        return !cli_fail(CLI_USAGE, "--groups needs --cluster");
    if (request->plot_path && request->log_path &&
        cudli_same_file(request->plot_path, request->log_path))
        return !cli_fail(CLI_USAGE, "--plot would overwrite the log %s", request->log_path);
    return true;
}
