/* `cudl run`: starts a program with cudl's shared libcuda.so.1 in front of the real driver. */
#include "run.h"

#include "base/paths.h"
#include "command.h"
#include "driver_paths.h"
#include "dropin/cuda/run_config.h"
#include "exec.h"

#include <cudl/loader.h>

#include <errno.h>
#include <stdlib.h>

static bool holds(const char *folder, const char *name)
{
    char path[CUDLI_PATH_MAX];
    struct cudli_file_info info;
    return cudli_path_format(path, "%s/%s", folder, name) && cudli_file_info(path, &info) == 0;
}

/* A library lies in one place beside the built tool, and in another beside the installed one. */
struct private_library {
    const char *name;
    const char *places[2];
    const char *package;
};

static const struct private_library runtimes[] = {
    {"libcudart.so.12", {"../../src/dropin/cudart/12", RUN_RUNTIMES "12"}, "cudl-cudart"},
    {"libcudart.so.13", {"../../src/dropin/cudart/13", RUN_RUNTIMES "13"}, "cudl-cudart"},
};

static int find_folder(const struct private_library *library, char folder[CUDLI_PATH_MAX])
{
    char own[CUDLI_PATH_MAX];
    char place[CUDLI_PATH_MAX];
    int error = cli_exec_own_folder(own);
    if (error)
        return cli_fail(CLI_NO, "cannot find its own file: %s", strerror(error));
    for (size_t i = 0; i < CUDLI_COUNT_OF(library->places); i++) {
        const char *given = library->places[i];
        if (cudli_path_format(place, "%s/%s", given[0] == '/' ? "" : own, given) &&
            cudli_file_real_path(place, folder) == 0 && holds(folder, library->name))
            return CLI_FINE;
    }
    return cli_fail(CLI_NO, "cudl's %s is not in %s; install all of cudl (%s on Debian)",
                    library->name, place, library->package);
}

/* Switches `folder` to the build of the library that depends on the driver; see its meson.build. */
static void reach_newer_calls(const char *driver, char folder[CUDLI_PATH_MAX])
{
    char newer[CUDLI_PATH_MAX];
    char links[CUDLI_PATH_MAX];
    bool present = cudli_path_format(newer, "%s/newer", folder) && holds(newer, cudli_driver_name);
    int error = present ? cli_make_private_link(driver, RUN_DRIVER_LINK, links) : ENOENT;
    if (!error)
        error = cli_exec_prefer_libraries(links);
    if (error)
        cli_warn("the calls of %s that are newer than cudl can be reached only through "
                 "cuGetProcAddress (%s). Update cudl, or set TMPDIR to a folder of your own",
                 driver, strerror(error));
    else
        cudli_path_copy(folder, newer);
}

/* With no driver the program still runs, since it may have one of its own, or work without. */
static int check_driver(char folder[CUDLI_PATH_MAX])
{
    cudl_driver_info driver = {.size = sizeof driver};
    cudl_status status = cudl_driver_get_info(&driver);
    if (status == CUDL_ERROR_BAD_SETTING)
        return cli_fail(CLI_USAGE, "%s", cudl_last_error());
    if (status != CUDL_SUCCESS)
        cli_warn("%s", cudl_last_error());
    else if (driver.version == driver.uncapped_version && cli_driver_has_newer_calls(driver.path))
        reach_newer_calls(driver.path, folder);
    return CLI_FINE;
}

static int fail_to_prefer(const char *folder, int error)
{
    return cli_fail(CLI_NO,
                    "cannot make the system loader prefer %s: %s. Install cudl in a folder whose "
                    "path has no space, colon or semicolon",
                    folder, strerror(error));
}

/*
 * Only a preloaded library beats an RPATH. That list has no way to quote a space, so a library
 * whose path has one is named through a link.
 */
static int preload(const char *folder, const char *name)
{
    const char *rest = getenv("LD_PRELOAD");
    char library[CUDLI_PATH_MAX];
    char links[CUDLI_PATH_MAX];
    char list[2 * CUDLI_PATH_MAX];
    if (strchr(folder, ' ')) {
        cudli_path_format(library, "%s/%s", folder, name);
        CUDLI_RETURN_ON_ERROR(cli_make_private_link(library, name, links));
        folder = links;
    }
    if (strpbrk(folder, " :"))
        return EINVAL;
    int length =
        snprintf(list, sizeof list, "%s%s%s/%s", rest ? rest : "", rest ? ":" : "", folder, name);
    return length < (int)sizeof list ? cli_exec_set("LD_PRELOAD", list) : E2BIG;
}

static int put_in_front(const char *folder, enum cli_program_kind kind)
{
    char library[CUDLI_PATH_MAX];
    cudli_path_format(library, "%s/%s", folder, cudli_driver_name);
    int error = cli_exec_prefer_libraries(folder);
    if (!error)
        error = cli_exec_set("CUDL_RUN_LIBRARY", library);
    if (!error && kind == CLI_PROGRAM_OWN_DRIVER)
        error = preload(folder, cudli_driver_name);
    return error ? fail_to_prefer(folder, error) : CLI_FINE;
}

/* The runtime is always preloaded, since wheels reach NVIDIA's by an RPATH or by its full path. */
static int preload_runtime(const struct private_library *runtime, char folder[CUDLI_PATH_MAX])
{
    int status = find_folder(runtime, folder);
    if (status != CLI_FINE)
        return status;
    int error = preload(folder, runtime->name);
    return error ? fail_to_prefer(folder, error) : CLI_FINE;
}

/*
 * Symbol versions give each library of the process the major version that it was linked with. A
 * lookup with no version, of a symbol or of libcudart.so, gets the program's own.
 */
static int replace_runtime(const char *command)
{
    char own[CUDLI_PATH_MAX];
    char other[CUDLI_PATH_MAX];
    bool needs_12 = cli_program_needs(command, runtimes[0].name);
    if (!needs_12 && !cli_program_needs(command, runtimes[1].name) &&
        cli_program_has_kernels(command))
        cli_warn("%s does not link libcudart 12 or 13 as a shared library, so its own kernels keep "
                 "their runtime. Link it with cudl-cudart12 or cudl-cudart13",
                 command);
    int status = preload_runtime(&runtimes[!needs_12], own);
    if (status == CLI_FINE)
        status = preload_runtime(&runtimes[needs_12], other);
    if (status != CLI_FINE)
        return status;
    int error = cli_exec_prefer_libraries(own);
    return error ? fail_to_prefer(own, error) : CLI_FINE;
}

static int check_program(const char *command, enum cli_program_kind kind)
{
    if (kind == CLI_PROGRAM_PRIVILEGED)
        return cli_fail(CLI_NO,
                        "%s is set-uid or set-gid, or has capabilities, so the system loader would "
                        "ignore cudl's library. Run a plain copy of it. If it runs as root, become "
                        "root first: sudo cudl run -- env %s",
                        command, command);
    if (kind == CLI_PROGRAM_STATIC)
        return cli_fail(CLI_NO,
                        "%s is statically linked, so no library can be put in front of it. Use a "
                        "dynamically linked build. If it only starts other programs, use: cudl run "
                        "-- env %s",
                        command, command);
    return CLI_FINE;
}

static const char *advice_for(const char *command, int error)
{
    if (error != ENOENT)
        return "Check that it is a program that you may execute";
    if (cli_program_exists(command))
        return "The file exists, but its interpreter does not. In a script, check the #! line, and "
               "that it does not end in CRLF";
    return "Check its name; a program that is not on PATH needs a path, such as ./app";
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"runtime", no_argument, NULL, 'r'}, {0}};
    const struct private_library driver = {
        cudli_driver_name, {"../../src/dropin/cuda", RUN_INSTALLED}, "cudl-run"};
    bool with_runtime = false;
    while (cli_next_option(argc, argv, "+", options) == 'r')
        with_runtime = true;
    if (optind == argc)
        return cli_fail(CLI_USAGE, "needs a command to run; see `cudl run --help`");
    char **command = argv + optind;
    char folder[CUDLI_PATH_MAX];
    enum cli_program_kind kind = cli_program_inspect(command[0]);
    int status = check_program(command[0], kind);
    if (status == CLI_FINE)
        status = find_folder(&driver, folder);
    if (status == CLI_FINE)
        status = check_driver(folder);
    if (status == CLI_FINE)
        status = put_in_front(folder, kind);
    if (status == CLI_FINE && with_runtime)
        status = replace_runtime(command[0]);
    if (status != CLI_FINE)
        return status;
    int error = cli_exec_run(command);
    return cli_fail(CLI_USAGE, "cannot run %s: %s. %s", command[0], strerror(error),
                    advice_for(command[0], error));
}

const struct cli_command cli_run = {
    .name = "run",
    .summary = "Run a program that was not built with cudl, with cudl in front of the driver",
    .help = "Usage: cudl run [--runtime] -- COMMAND...\n"
            "\n"
            "Runs a program behind cudl's own libcuda.so.1, and exits as the program does. The\n"
            "program's calls and device code are carried to an older driver, and CUDL_MAX_CUDA\n"
            "and CUDL_TRACE apply. This works whether the program links the driver, opens it or\n"
            "uses libcudart, and for the programs that it starts.\n"
            "\n"
            "Options:\n"
            "  --runtime   also replace a shared libcudart 12 or 13 by cudl's, which accepts\n"
            "              every driver from CUDA 11.0 and runs on the simulator\n"
            "\n"
            "Example:\n"
            "  CUDL_TRACE=1 cudl run -- python3 train.py\n",
    .run = run,
};
