#include "base/error.h"
#include "base/settings.h"
#include "command.h"
#include "driver.h"
#include "json.h"

#include <cudl/architecture.h>
#include <cudl/device_attributes.h>
#include <cudl/toolkit.h>

#include <string.h>
#include <strings.h>

/* In the order of their bits. */
static const char *const part_names[] = {"nvrtc",     "nvrtc_builtins", "nvvm",    "nvcc",
                                         "nvjitlink", "runtime",        "headers", "libdevice"};

enum {
    PART_COUNT = CUDLI_COUNT_OF(part_names)
};

struct request {
    cudl_toolkit_options options;
    bool json;
    bool any_machine;
};

static bool parse_parts(const char *text, unsigned *parts)
{
    static const char separators[] = ", \t\r\n";
    text += strspn(text, separators);
    do {
        size_t length = strcspn(text, separators);
        size_t i = 0;
        while (i < PART_COUNT &&
               (strlen(part_names[i]) != length || strncasecmp(text, part_names[i], length) != 0))
            i++;
        if (i == PART_COUNT) {
            cli_fail(CLI_USAGE, "--need: there is no part \"%.*s\"; see `cudl toolkit --help`",
                     (int)length, text);
            return false;
        }
        *parts |= 1U << i;
        text += length + strspn(text + length, separators);
    } while (*text);
    return true;
}

static bool parse_architecture(const char *text, int *number)
{
    cudl_architecture architecture = {.size = sizeof architecture};
    if (cudl_architecture_parse(text, &architecture) != CUDL_SUCCESS) {
        cli_fail(CLI_USAGE, "--arch: %s", cudl_last_error());
        return false;
    }
    *number = architecture.major * 10 + architecture.minor;
    return true;
}

static bool parse(int argc, char **argv, struct request *request)
{
    static const struct option known[] = {
        {"root", required_argument, NULL, 'r'},
        {"cuda", required_argument, NULL, 'c'},
        {"arch", required_argument, NULL, 'a'},
        {"need", required_argument, NULL, 'n'},
        {"ptx", no_argument, NULL, 'p'},
        {"cubin", no_argument, NULL, 'b'},
        {"any", no_argument, NULL, 'y'},
        {"json", no_argument, NULL, 'j'},
        {0},
    };
    cudl_toolkit_options *options = &request->options;
    for (int option; (option = cli_next_option(argc, argv, "", known)) != -1;) {
        if ((option == 'c' && !cli_parse_version("--cuda", optarg, &options->driver_version)) ||
            (option == 'a' && !parse_architecture(optarg, &options->architecture)) ||
            (option == 'n' && !parse_parts(optarg, &options->required)))
            return false;
        if (option == 'r')
            options->root = optarg;
        options->flags |= option == 'p' ? CUDL_TOOLKIT_NEED_PTX : 0;
        options->flags |= option == 'b' ? CUDL_TOOLKIT_NEED_CUBIN : 0;
        request->any_machine |= option == 'y';
        request->json |= option == 'j';
    }
    if (optind < argc)
        cli_fail(CLI_USAGE, "unexpected argument \"%s\"; a folder goes after --root", argv[optind]);
    return optind == argc;
}

/* Fills in what the options leave open, as far as this machine has a driver and a GPU. */
static void suit_this_machine(cudl_toolkit_options *options)
{
    cudl_driver_info driver = {.size = sizeof driver};
    if ((options->driver_version && options->architecture) ||
        cudl_driver_get_info(&driver) != CUDL_SUCCESS)
        return;
    if (!options->driver_version)
        options->driver_version = driver.version;
    const cudl_table *cu = cudli_table();
    int major = 0;
    int minor = 0;
    if (!options->architecture && cu->Init(0) == CUDL_SUCCESS &&
        cu->DeviceGetAttribute(&major, CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0) == 0 &&
        cu->DeviceGetAttribute(&minor, CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0) == 0)
        options->architecture = major * 10 + minor;
}

/* The last error, less the name of the library's call. */
static const char *problem(void)
{
    const char *colon = strstr(cudl_last_error(), ": ");
    return colon ? colon + 2 : cudl_last_error();
}

static void json_number_or_null(const char *key, int number)
{
    if (number)
        json_integer(key, number);
    else
        json_string(key, NULL);
}

static void json_toolkit(const cudl_toolkit *toolkit)
{
    cudl_toolkit_info info = {.size = sizeof info};
    cudl_toolkit_get_info(toolkit, &info);
    json_object("toolkit");
    json_number_or_null("version", info.version);
    json_string("origin", info.origin);
    json_string("root", info.root);
    json_string("bin", info.bin_folder);
    json_string("lib", info.library_folder);
    json_list("include");
    for (const char *const *folder = info.include_folders; *folder; folder++)
        json_string(NULL, *folder);
    json_end();
    json_object("parts");
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (!(info.parts & 1U << i)) {
            json_string(part_names[i], NULL);
            continue;
        }
        json_object(part_names[i]);
        json_string("path", cudl_toolkit_get_part_path(toolkit, 1U << i));
        json_number_or_null("version", cudl_toolkit_get_part_version(toolkit, 1U << i));
        json_end();
    }
    json_end();
    json_end();
}

static bool json_candidate(const cudl_toolkit_candidate *candidate, void *user)
{
    (void)user;
    json_object(NULL);
    json_string("root", candidate->root);
    json_string("origin", candidate->origin);
    json_number_or_null("version", candidate->version);
    json_string("outcome", candidate->name);
    json_string("detail", candidate->detail);
    json_end();
    return false;
}

static cudl_status write_json(const cudl_toolkit_options *options, const cudl_toolkit *toolkit)
{
    json_object(NULL);
    json_number_or_null("driver_version", options->driver_version);
    json_number_or_null("architecture", options->architecture);
    if (toolkit)
        json_toolkit(toolkit);
    else
        json_string("toolkit", NULL);
    json_string("problem", toolkit ? NULL : problem());
    json_list("candidates");
    cudl_status status = cudl_toolkit_survey(options, json_candidate, NULL);
    json_end();
    json_end();
    return status;
}

static void print_row(const char *label, const char *path)
{
    printf("  %-15s %s\n", label, path ? path : "none");
}

static void print_toolkit(const cudl_toolkit *toolkit)
{
    cudl_toolkit_info info = {.size = sizeof info};
    cudl_toolkit_get_info(toolkit, &info);
    fputs(cli_style(CLI_BOLD), stdout);
    if (info.version)
        printf("CUDA %d.%d toolkit", CUDLI_VERSION_PARTS(info.version));
    else
        printf("CUDA toolkit of unknown version");
    printf("%s (%s)\n", cli_style(CLI_PLAIN), info.origin);
    print_row("root", info.root);
    print_row("bin", info.bin_folder);
    print_row("lib", info.library_folder);
    print_row("include", info.include_folders[0]);
    for (size_t i = 1; info.include_folders[0] && info.include_folders[i]; i++)
        print_row("", info.include_folders[i]);
    printf("\nParts\n");
    for (size_t i = 0; i < PART_COUNT; i++) {
        int version = cudl_toolkit_get_part_version(toolkit, 1U << i);
        const char *path = cudl_toolkit_get_part_path(toolkit, 1U << i);
        if (version && version != info.version)
            printf("  %-15s %s (%d.%d)\n", part_names[i], path, CUDLI_VERSION_PARTS(version));
        else
            print_row(part_names[i], path);
    }
    putchar('\n');
}

static bool print_candidate(const cudl_toolkit_candidate *candidate, void *user)
{
    (void)user;
    char version[16] = "";
    if (candidate->version)
        snprintf(version, sizeof version, "%d.%d", CUDLI_VERSION_PARTS(candidate->version));
    printf("  %-5s %s (%s) %s%s%s\n", version, candidate->root, candidate->origin,
           cli_style(candidate->outcome == CUDL_TOOLKIT_CHOSEN ? CLI_GOOD : CLI_PLAIN),
           candidate->detail, cli_style(CLI_PLAIN));
    return false;
}

static cudl_status write_text(const cudl_toolkit_options *options, const cudl_toolkit *toolkit)
{
    if (toolkit)
        print_toolkit(toolkit);
    if (options->driver_version)
        printf("Candidates for a CUDA %d.%d driver", CUDLI_VERSION_PARTS(options->driver_version));
    else
        printf("Candidates for any driver");
    if (options->architecture)
        printf(" and sm_%d\n", options->architecture);
    else
        printf(" and any GPU\n");
    return cudl_toolkit_survey(options, print_candidate, NULL);
}

static int run(int argc, char **argv)
{
    struct request request = {.options.size = sizeof request.options};
    if (!parse(argc, argv, &request))
        return CLI_USAGE;
    if (!request.any_machine)
        suit_this_machine(&request.options);
    cudl_toolkit *toolkit;
    cudl_status found = cudl_toolkit_find(&request.options, &toolkit);
    if (found == CUDL_ERROR_INVALID_VALUE)
        return cli_fail(CLI_USAGE, "%s", problem());
    cudl_status written = (request.json ? write_json : write_text)(&request.options, toolkit);
    cudl_toolkit_destroy(toolkit);
    if (written != CUDL_SUCCESS || (found != CUDL_SUCCESS && !request.json))
        return cli_fail(CLI_NO, "%s", problem());
    return found == CUDL_SUCCESS ? CLI_FINE : CLI_NO;
}

const struct cli_command cli_toolkit = {
    .name = "toolkit",
    .summary = "Find the CUDA toolkit that suits the driver and the GPU",
    .help = "Usage: cudl toolkit [OPTION]...\n"
            "\n"
            "Shows the toolkit that cudl would use, and why each other candidate lost. By default\n"
            "it must suit this machine's driver and first GPU, if there are any. Exits with 1 if\n"
            "none suits.\n"
            "\n"
            "Options:\n"
            "  --root DIR      Look only in this toolkit, environment or site-packages folder\n"
            "  --cuda VERSION  Suit a driver of this CUDA version\n"
            "  --arch ARCH     Suit this GPU, such as sm_90\n"
            "  --any           Do not ask this machine's driver\n"
            "  --need PARTS    Require these, with commas between them: nvrtc, nvvm, nvcc,\n"
            "                  nvjitlink, runtime, headers, libdevice\n"
            "  --ptx           The driver must load the toolkit's PTX\n"
            "  --cubin         The toolkit must know the GPU's own architecture\n"
            "  --json          Print {toolkit, problem, candidates, driver_version, architecture}\n"
            "\n"
            "Example:\n"
            "  cudl toolkit --cuda 12.4 --arch sm_86 --need nvrtc,headers\n",
    .run = run,
};
