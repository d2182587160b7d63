#include "../sim/core/gpus.h"
#include "../sim/core/rows.h"
#include "base/error.h"
#include "base/paths.h"
#include "base/settings.h"
#include "command.h"
#include "driver_paths.h"
#include "exec.h"
#include "sim_config.h"

#include <cudl/architecture.h>

#include <string.h>

/* What the options ask for, as the simulator's variables hold it. An empty text sets nothing. */
struct request {
    int version;
    int gpu_count;
    size_t failure_count;
    char gpus[SIM_MAX_DEVICES * 64];
    char devices[24];
    char memory[24];
    char failures[SIM_MAX_FAILURES * 100];
};

static void append(char *list, size_t size, const char *item)
{
    size_t used = strlen(list);
    snprintf(list + used, size - used, "%s%s", used ? "," : "", item);
}

static bool read_gpus(const char *list, struct request *request)
{
    char name[63] = "";
    sim_list_next(&list, name, sizeof name);
    do {
        cudl_architecture architecture = {.size = sizeof architecture};
        if (cudl_architecture_parse(name, &architecture) != CUDL_SUCCESS)
            return !cli_fail(CLI_USAGE, "--gpu: %s", cudl_last_error());
        if (++request->gpu_count > SIM_MAX_DEVICES)
            return !cli_fail(CLI_USAGE, "--gpu takes at most %d GPUs", SIM_MAX_DEVICES);
        append(request->gpus, sizeof request->gpus, name);
    } while (sim_list_next(&list, name, sizeof name));
    return true;
}

/* This waits until every option is read, because --cuda may follow --gpu. */
static int check_gpus(const struct request *request)
{
    const char *list = request->gpus;
    for (char name[63]; sim_list_next(&list, name, sizeof name);) {
        cudl_architecture architecture = {.size = sizeof architecture};
        if (cudl_architecture_parse(name, &architecture) != CUDL_SUCCESS ||
            sim_gpu_check(request->version, &architecture) != CUDL_SUCCESS)
            return cli_fail(CLI_USAGE, "cannot use --gpu \"%s\": %s", name, cudl_last_error());
    }
    return CLI_FINE;
}

static bool read_failure(const char *text, struct request *request)
{
    struct sim_failure failure;
    const char *wrong = sim_failure_parse(text, &failure);
    if (wrong)
        return !cli_fail(CLI_USAGE, "cannot use --fail \"%s\": %s", text, wrong);
    if (++request->failure_count > SIM_MAX_FAILURES)
        return !cli_fail(CLI_USAGE, "--fail can be given at most %d times", SIM_MAX_FAILURES);
    char nth[24] = "";
    char item[128];
    if (failure.countdown)
        snprintf(nth, sizeof nth, ":%llu", (unsigned long long)failure.countdown);
    snprintf(item, sizeof item, "%s%s=%d", *failure.symbol ? failure.symbol : "any", nth,
             failure.code);
    append(request->failures, sizeof request->failures, item);
    return true;
}

static bool read_option(int option, struct request *request)
{
    uint64_t number = 0;
    bool valid;
    switch (option) {
    case 'c':
        return cli_parse_version("--cuda", optarg, &request->version);
    case 'g':
        return read_gpus(optarg, request);
    case 'd':
        valid = cli_parse_number("--devices", optarg, SIM_MAX_DEVICES, &number);
        snprintf(request->devices, sizeof request->devices, "%llu", (unsigned long long)number);
        return valid;
    case 'm':
        valid = cli_parse_size("--memory", optarg, SIM_MAX_MEMORY, &number);
        snprintf(request->memory, sizeof request->memory, "%llu", (unsigned long long)number);
        return valid;
    default:
        return read_failure(optarg, request);
    }
}

/* The drivers lie in one place beside the built tool, and in another beside the installed one. */
static int find_driver(int version, char folder[CUDLI_PATH_MAX], char driver[CUDLI_PATH_MAX])
{
    static const char *const places[] = {"../sim/drivers", SIM_INSTALLED};
    char release[32];
    char own[CUDLI_PATH_MAX];
    char place[CUDLI_PATH_MAX];
    snprintf(release, sizeof release, " %d.%d ", CUDLI_VERSION_PARTS(version));
    if (!strstr(" " SIM_RELEASES " ", release))
        return cli_fail(CLI_USAGE, "there is no simulated CUDA%sdriver; choose from %s", release,
                        SIM_RELEASES);
    int error = cli_exec_own_folder(own);
    if (error)
        return cli_fail(CLI_NO, "cannot find its own file: %s", strerror(error));
    for (size_t i = 0; i < CUDLI_COUNT_OF(places); i++) {
        struct cudli_file_info info;
        if (cudli_path_format(place, "%s/%s/%d.%d", places[i][0] == '/' ? "" : own, places[i],
                              CUDLI_VERSION_PARTS(version)) &&
            cudli_file_real_path(place, folder) == 0 &&
            cudli_path_format(driver, "%s/%s", folder, cudli_driver_name) &&
            cudli_file_info(driver, &info) == 0)
            return CLI_FINE;
    }
    return cli_fail(CLI_NO, "the simulated driver is not in %s; install all of cudl", place);
}

static int hand_over(const struct request *request, char **command)
{
    char folder[CUDLI_PATH_MAX];
    char driver[CUDLI_PATH_MAX] = "";
    int found = find_driver(request->version, folder, driver);
    if (found == CLI_FINE)
        found = check_gpus(request);
    if (found != CLI_FINE)
        return found;
    const char *variables[][2] = {
        {"CUDL_DRIVER", driver},
        {"CUDL_SIM_GPU", request->gpus},
        {"CUDL_SIM_DEVICES", request->devices},
        {"CUDL_SIM_MEMORY", request->memory},
        {"CUDL_SIM_FAIL", request->failures},
    };
    int error = cli_exec_prefer_libraries(folder);
    for (size_t i = 0; !error && i < CUDLI_COUNT_OF(variables); i++)
        error = *variables[i][1] ? cli_exec_set(variables[i][0], variables[i][1]) : 0;
    if (error)
        return cli_fail(CLI_NO, "cannot put %s on the library path: %s", folder, strerror(error));
    return cli_fail(CLI_USAGE, "cannot run %s: %s", command[0], strerror(cli_exec_run(command)));
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"cuda", required_argument, NULL, 'c'},    {"gpu", required_argument, NULL, 'g'},
        {"devices", required_argument, NULL, 'd'}, {"memory", required_argument, NULL, 'm'},
        {"fail", required_argument, NULL, 'f'},    {0},
    };
    static struct request request;
    request.version = cudli_version_parse(strrchr(SIM_RELEASES, ' '));
    for (int option; (option = cli_next_option(argc, argv, "+", options)) != -1;)
        if (!read_option(option, &request))
            return CLI_USAGE;
    if (optind == argc)
        return cli_fail(CLI_USAGE, "needs a command to run; see `cudl sim --help`");
    return hand_over(&request, argv + optind);
}

const struct cli_command cli_sim = {
    .name = "sim",
    .summary = "Run a program on a simulated driver, with no GPU",
    .help = "Usage: cudl sim [OPTION]... -- COMMAND...\n"
            "\n"
            "Runs a driver-API program, built with cudl or with -lcuda, on a simulated driver,\n"
            "and exits as the program does. Calls are checked and memory keeps its contents,\n"
            "but kernels compute nothing. The driver refuses the device code and the arguments\n"
            "that a real one of its release would. A runtime-API program needs cudl's runtime\n"
            "library, not NVIDIA's.\n"
            "\n"
            "Options:\n"
            "  --cuda VERSION            The driver's release, from 11.0 on (the newest)\n"
            "  --gpu GPU                 Such as sm_86, or a list of one for each device. The\n"
            "                            release must know it (sm_90; before 11.8, sm_80)\n"
            "  --devices N               How many GPUs there are, from 0 to 64 (1)\n"
            "  --memory SIZE             The memory of each, such as 512M (8G)\n"
            "  --fail SYMBOL[:NTH]=CODE  Make every call of SYMBOL, or its NTH alone, return\n"
            "                            CODE, a number or a name. SYMBOL may be \"any\".\n"
            "                            Repeat the option for more failures\n"
            "\n"
            "Example:\n"
            "  cudl sim --cuda 11.4 --gpu sm_86 --fail cuMemAlloc:3=OUT_OF_MEMORY -- ./app\n",
    .run = run,
};
