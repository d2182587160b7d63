#include "command.h"

#include "base/paths.h"
#include "code/detect.h"
#include "json.h"

#include <cudl/compile.h>

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    OPTION_ARCH = 256,
    OPTION_EMIT,
    OPTION_KERNEL,
    OPTION_TOOLKIT,
    OPTION_LIBDEVICE,
    OPTION_DRIVER_VERSION,
    OPTION_JSON,
    OPTION_FLAG = 1 << 16, /* plus a CUDL_COMPILE_* flag */
};

static const struct option long_options[] = {
    {"output", required_argument, NULL, 'o'},
    {"arch", required_argument, NULL, OPTION_ARCH},
    {"emit", required_argument, NULL, OPTION_EMIT},
    {"kernel", required_argument, NULL, OPTION_KERNEL},
    {"toolkit", required_argument, NULL, OPTION_TOOLKIT},
    {"libdevice", required_argument, NULL, OPTION_LIBDEVICE},
    {"cuda", required_argument, NULL, OPTION_DRIVER_VERSION},
    {"json", no_argument, NULL, OPTION_JSON},
    {"nvcc", no_argument, NULL, OPTION_FLAG | CUDL_COMPILE_USE_NVCC},
    {"no-cache", no_argument, NULL, OPTION_FLAG | CUDL_COMPILE_NO_CACHE},
    {"relocatable", no_argument, NULL, OPTION_FLAG | CUDL_COMPILE_RELOCATABLE},
    {"ftz", no_argument, NULL, OPTION_FLAG | CUDL_COMPILE_FLUSH_TO_ZERO},
    {"fast-division", no_argument, NULL, OPTION_FLAG | CUDL_COMPILE_FAST_DIVISION},
    {"fast-sqrt", no_argument, NULL, OPTION_FLAG | CUDL_COMPILE_FAST_SQRT},
    {"no-fma", no_argument, NULL, OPTION_FLAG | CUDL_COMPILE_NO_FMA},
    {"line-info", no_argument, NULL, OPTION_FLAG | CUDL_COMPILE_LINE_INFO},
    {0},
};

static const char *const kind_names[] = {
    [CUDL_CODE_PTX] = "ptx",
    [CUDL_CODE_CUBIN] = "cubin",
    [CUDL_CODE_LTO_IR] = "ltoir",
};

struct request {
    cudl_compile_options options;
    const char **folders;
    const char **defines;
    const char **expressions;
    const char **arguments;
    const char *input;
    const char *output;
    bool json;
};

static bool parse_kind(const char *text, cudl_code_kind *kind)
{
    for (*kind = CUDL_CODE_PTX; *kind <= CUDL_CODE_LTO_IR; ++*kind)
        if (strcasecmp(text, kind_names[*kind]) == 0)
            return true;
    cli_fail(CLI_USAGE, "--emit takes cubin, ptx or ltoir, not \"%s\"", text);
    return false;
}

static bool take_option(struct request *request, int option)
{
    cudl_compile_options *options = &request->options;
    switch (option) {
    case 'I':
        request->folders[options->include_folder_count++] = optarg;
        return true;
    case 'D':
        request->defines[options->define_count++] = optarg;
        return true;
    case 'X':
        request->arguments[options->argument_count++] = optarg;
        return true;
    case OPTION_KERNEL:
        request->expressions[options->expression_count++] = optarg;
        return true;
    case 'o':
        request->output = optarg;
        return true;
    case OPTION_ARCH:
        options->arch = optarg;
        return true;
    case OPTION_TOOLKIT:
        options->toolkit = optarg;
        return true;
    case OPTION_LIBDEVICE:
        options->libdevice_path = optarg;
        return true;
    case OPTION_JSON:
        request->json = true;
        return true;
    case OPTION_EMIT:
        return parse_kind(optarg, &options->output);
    case OPTION_DRIVER_VERSION:
        return cli_parse_version("--cuda", optarg, &options->driver_version);
    default:
        options->flags |= (uint64_t)(option - OPTION_FLAG);
        return true;
    }
}

static bool parse(int argc, char **argv, struct request *request)
{
    for (int option; (option = cli_next_option(argc, argv, "I:D:X:o:", long_options)) != -1;)
        if (!take_option(request, option))
            return false;
    const char *fault = NULL;
    request->input = argv[optind];
    if (!request->input || argc - optind != 1)
        fault = "takes one file to compile; see cudl compile --help";
    else if (!request->output)
        fault = "needs -o and the file to write, or - for standard output";
    else if (request->json && strcmp(request->output, "-") == 0)
        fault = "--json and -o - would both write to standard output";
    else if (cudli_same_file(request->input, request->output))
        fault = "-o would overwrite the source";
    if (fault) {
        cli_fail(CLI_USAGE, "%s", fault);
        return false;
    }
    cudl_code_kind named = cudli_code_kind_of_name(request->output);
    if (named == CUDL_CODE_CUDA || named == CUDL_CODE_NVVM_IR) {
        cli_fail(CLI_USAGE, "-o %s names a file of %s; write to a .cubin, .ptx or .ltoir file",
                 request->output, cudli_code_title(named));
        return false;
    }
    if (request->options.output == CUDL_CODE_AUTO && named >= CUDL_CODE_PTX)
        request->options.output = named;
    return true;
}

static int compile(struct request *request, cudl_compilation **compilation)
{
    cudl_status status;
    if (strcmp(request->input, "-") == 0) {
        char *text = cli_read_text(request->input);
        if (!text)
            return CLI_USAGE;
        request->options.name = "<stdin>";
        status = cudl_compile(CUDL_CODE_AUTO, text, 0, &request->options, compilation);
        free(text);
    } else {
        status = cudl_compile_file(request->input, &request->options, compilation);
    }
    fputs(cudl_compilation_get_log(*compilation), stderr);
    if (status == CUDL_SUCCESS)
        return CLI_FINE;
    if (*compilation)
        return cli_fail(CLI_NO, "%s did not compile", request->input);
    bool usage = status == CUDL_ERROR_INVALID_VALUE || status == CUDL_ERROR_IO ||
                 status == CUDL_ERROR_TOO_LARGE;
    /* The message starts with the name of the library's call. */
    const char *message = cudl_last_error();
    if (strncmp(message, "cudl_compile", 12) == 0 && strstr(message, ": "))
        message = strstr(message, ": ") + 2;
    return cli_fail(usage ? CLI_USAGE : CLI_NO, "%s", message);
}

static void report(const struct request *request, const cudl_compilation *compilation,
                   const cudl_compilation_info *info)
{
    if (request->json) {
        json_object(NULL);
        json_string("output", request->output);
        json_string("kind", kind_names[info->kind]);
        json_string("arch", info->arch);
        json_integer("bytes", (long long)info->image_bytes);
        json_string("compiler", info->compiler);
        json_bool("cached", info->cached);
        json_string("log", info->log);
        json_object("names");
    } else if (!request->options.output && info->kind == CUDL_CODE_PTX) {
        fprintf(stderr, "cudl compile: wrote PTX for %s, not a cubin\n", info->arch);
    }
    for (size_t i = 0; i < request->options.expression_count; i++) {
        const char *lowered;
        cudl_compilation_get_lowered_name(compilation, request->expressions[i], &lowered);
        if (request->json)
            json_string(request->expressions[i], lowered);
        else if (strcmp(request->output, "-") != 0)
            printf("%s\t%s\n", request->expressions[i], lowered);
    }
    if (request->json) {
        json_end();
        json_end();
    }
}

static int run(int argc, char **argv)
{
    size_t most = (size_t)argc;
    const char **lists = calloc(4 * most, sizeof *lists);
    if (!lists)
        return cli_fail(CLI_NO, "out of memory");
    struct request request = {.options.size = sizeof request.options};
    request.options.include_folders = request.folders = lists;
    request.options.defines = request.defines = lists + most;
    request.options.expressions = request.expressions = lists + 2 * most;
    request.options.arguments = request.arguments = lists + 3 * most;
    cudl_compilation *compilation = NULL;
    cudl_compilation_info info = {.size = sizeof info};
    int exit_status = parse(argc, argv, &request) ? compile(&request, &compilation) : CLI_USAGE;
    if (exit_status == CLI_FINE) {
        cudl_compilation_get_info(compilation, &info);
        exit_status = cli_write_file(request.output, info.image, info.image_bytes);
    }
    if (exit_status == CLI_FINE)
        report(&request, compilation, &info);
    cudl_compilation_destroy(compilation);
    free(lists);
    return exit_status;
}

const struct cli_command cli_compile = {
    .name = "compile",
    .summary = "Compile CUDA C, NVVM IR or PTX for a GPU",
    .help = "Usage: cudl compile FILE [-I DIR] [-D X] [--arch sm_90] [--emit KIND] -o OUT\n"
            "\n"
            "Compiles a .cu, .ll, .bc or .ptx file, or standard input for -, and prints the\n"
            "compiler's messages. With --arch it needs no GPU and no driver.\n"
            "\n"
            "Options:\n"
            "  -o, --output OUT  The file to write, or - for standard output\n"
            "  -I DIR            Search this folder for headers\n"
            "  -D NAME[=VALUE]   Define a macro\n"
            "  -X ARGUMENT       Pass an argument to the compiler, as in -X --std=c++20\n"
            "  --arch ARCH       Such as sm_90, sm_90a or compute_80 (default: the first GPU's)\n"
            "  --emit KIND       cubin, ptx or ltoir (default: OUT's extension, else the best)\n"
            "  --kernel NAME     Instantiate a kernel such as 'f<int>'; print its lowered name\n"
            "  --cuda VERSION    Make code that a driver of this version loads\n"
            "  --toolkit DIR     Use only this toolkit\n"
            "  --libdevice PATH  Link NVVM IR with this libdevice\n"
            "  --nvcc            Run nvcc, even where NVRTC is installed\n"
            "  --relocatable     Make an input for a linker\n"
            "  --ftz             Treat subnormal floats as zero\n"
            "  --fast-division   Divide floats approximately\n"
            "  --fast-sqrt       Take square roots of floats approximately\n"
            "  --no-fma          Never fuse a multiplication with an addition\n"
            "  --line-info       Keep line numbers\n"
            "  --no-cache        Neither read nor write the cache\n"
            "  --json            Print {output, kind, arch, bytes, compiler, cached, log, names}\n"
            "\n"
            "Example:\n"
            "  cudl compile saxpy.cu --arch sm_90 -o saxpy.cubin\n",
    .run = run,
};
