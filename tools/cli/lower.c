/* `cudl lower`: writes at build time what cudl would hand an older driver at run time. */
#include "command.h"

#include "arch/targets.h"
#include "base/paths.h"
#include "base/settings.h"
#include "code/carry.h"
#include "code/declarations.h"
#include "code/detect.h"
#include "json.h"

#include <stdlib.h>
#include <string.h>

struct lower_request {
    const char *input;
    const char *output;
    int release;
    int gpu; /* 0 for every GPU that the release knows */
    bool json;
};

static bool parse_lower_options(int argc, char **argv, struct lower_request *request)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"cuda", required_argument, NULL, 'c'},
        {"gpu", required_argument, NULL, 'g'},
        {"json", no_argument, NULL, 'j'},
        {0},
    };
    for (int option; (option = cli_next_option(argc, argv, "o:", options)) != -1;) {
        request->output = option == 'o' ? optarg : request->output;
        request->json |= option == 'j';
        if ((option == 'c' && !cli_parse_version("--cuda", optarg, &request->release)) ||
            (option == 'g' && !cli_parse_gpu("--gpu", optarg, &request->gpu)))
            return false;
    }
    const char *fault = NULL;
    request->input = argv[optind];
    if (!request->input || argc - optind != 1)
        fault = "takes one file to lower; see cudl lower --help";
    else if (!request->release)
        fault = "needs --cuda and the driver's version, such as --cuda 11.4";
    else if (!request->output)
        fault = "needs -o and the file to write";
    else if (request->json && strcmp(request->output, "-") == 0)
        fault = "--json and -o - would both write to standard output";
    else if (cudli_same_file(request->input, request->output))
        fault = "-o would overwrite the input";
    if (fault)
        cli_fail(CLI_USAGE, "%s", fault);
    return !fault;
}

/* Makes a fatbin of PTX or a cubin, so that one path serves all three. */
static cudl_status as_fatbin(struct cudli_view image, struct cudli_bytes *fatbin)
{
    if (cudli_code_binary_kind(image) == CUDL_CODE_FATBIN) {
        struct cudli_view entries;
        CUDLI_RETURN_ON_ERROR(cudli_fatbin_open(image, &entries));
        for (size_t at = cudli_fatbin_measure(image); at < image.size; at++)
            if (image.data[at])
                return cudli_fail(
                    CUDL_ERROR_INVALID_IMAGE,
                    "more data follows the fatbin, at byte %zu. Lower one fatbin at a "
                    "time.",
                    at);
        cudli_bytes_add(fatbin, image);
        return CUDL_SUCCESS;
    }
    struct cudli_bytes storage = {0};
    struct cudli_fatbin_entry entry;
    cudl_status status = cudli_entry_of_image(image, &storage, &entry);
    /* No compiler will look at the result here, so this is what notices a file that is cut short.
     */
    struct cudli_declarations declarations = {0};
    if (status == CUDL_SUCCESS)
        status = cudli_declarations_read(image, 0, &declarations);
    cudli_declarations_free(&declarations);
    if (status == CUDL_SUCCESS) {
        size_t start = cudli_fatbin_begin_entry(fatbin, &entry);
        cudli_bytes_add(fatbin, storage.data ? cudli_bytes_view(&storage) : image);
        cudli_fatbin_end_entry(fatbin, &entry, start);
    }
    cudli_bytes_free(&storage);
    return status;
}

/* With no GPU named, the PTX for the oldest architecture is the one that runs on the most. */
static cudl_status take_ptx(struct cudli_view fatbin, const struct cudli_recipient *recipient,
                            struct cudli_bytes *ptx)
{
    struct cudli_view entries;
    struct cudli_fatbin_entry chosen = {0};
    int best = INT32_MIN;
    CUDLI_RETURN_ON_ERROR(cudli_fatbin_open(fatbin, &entries));
    for (struct cudli_fatbin_entry entry; cudli_fatbin_next(&entries, &entry);) {
        int gpu = recipient->gpu_count ? recipient->gpus[0] : entry.target.architecture;
        int rank = cudli_entry_rank(&entry, recipient, gpu);
        int merit = recipient->gpu_count ? rank : -rank;
        if (rank && merit > best) {
            best = merit;
            chosen = entry;
        }
    }
    struct cudli_bytes storage = {0};
    struct cudli_view code;
    cudl_status status = cudli_fatbin_unpack(&chosen, &storage, &code);
    if (status == CUDL_SUCCESS)
        cudli_bytes_add(ptx, code);
    cudli_bytes_free(&storage);
    return status;
}

/* Lists the GPUs for which `before` has code and `after` has none, and returns their number. */
static size_t find_lost_gpus(struct cudli_view before, struct cudli_view after,
                             const struct cudli_recipient *recipient, int gpus[CUDLI_MAX_GPU_KINDS])
{
    size_t count = cudli_recipient_gpus(recipient, gpus);
    size_t lost = 0;
    cudli_fatbin_open(before, &before);
    cudli_fatbin_open(after, &after);
    for (size_t i = 0; i < count; i++) {
        struct cudli_fatbin_entry entry;
        if (cudli_fatbin_pick(before, gpus[i], &entry) &&
            !cudli_fatbin_pick(after, gpus[i], &entry))
            gpus[lost++] = gpus[i];
    }
    return lost;
}

/* On a newer driver, such GPUs would run the result's older PTX in place of their own code. */
static void warn_of_newer_gpus(struct cudli_view fatbin, int release)
{
    int warned = 0;
    cudli_fatbin_open(fatbin, &fatbin);
    for (struct cudli_fatbin_entry entry; cudli_fatbin_next(&fatbin, &entry);) {
        int architecture = entry.target.architecture;
        if (cudli_architecture_since(architecture) <= release || architecture == warned)
            continue;
        cli_fail(CLI_FINE,
                 "warning: CUDA %d.%d knows no sm_%d, so the result has no code made for it. "
                 "Give newer drivers the original",
                 CUDLI_VERSION_PARTS(release), architecture);
        warned = architecture;
    }
}

static void report_lowered(const struct lower_request *request,
                           const struct cudli_recipient *recipient, struct cudli_view original,
                           struct cudli_view carried)
{
    int gpus[CUDLI_MAX_GPU_KINDS];
    size_t lost = carried.size ? find_lost_gpus(original, carried, recipient, gpus) : 0;
    for (size_t i = 0; i < lost; i++)
        cli_fail(CLI_FINE, "warning: the code for sm_%d could not be carried; --gpu sm_%d says why",
                 gpus[i], gpus[i]);
    if (carried.size && !request->gpu)
        warn_of_newer_gpus(original, request->release);
    if (!request->json)
        return;
    json_object(NULL);
    json_string("output", request->output);
    json_bool("changed", carried.size > 0);
    json_list("lost_gpus");
    for (size_t i = 0; i < lost; i++) {
        char name[16];
        snprintf(name, sizeof name, "sm_%d", gpus[i]);
        json_string(NULL, name);
    }
    json_end();
    json_end();
}

static int lower_fatbin(const struct lower_request *request, struct cudli_view fatbin)
{
    bool wants_ptx = cudli_code_kind_of_name(request->output) == CUDL_CODE_PTX;
    struct cudli_recipient recipient = {
        .release = request->release,
        .gpus = &request->gpu,
        .gpu_count = request->gpu != 0,
        .ptx_only = wants_ptx,
    };
    struct cudli_bytes carried = {0};
    struct cudli_bytes ptx = {0};
    cudl_status status = cudli_image_carry(fatbin, &recipient, &carried);
    struct cudli_view result = carried.size ? cudli_bytes_view(&carried) : fatbin;
    if (status == CUDL_SUCCESS)
        status = cudli_image_check(result, &recipient);
    if (status == CUDL_SUCCESS && wants_ptx) {
        status = take_ptx(result, &recipient, &ptx);
        result = cudli_bytes_view(&ptx);
    }
    int exit_status;
    if (status != CUDL_SUCCESS)
        exit_status = cli_fail(status == CUDL_ERROR_INVALID_IMAGE ? CLI_USAGE : CLI_NO,
                               "%s cannot be lowered to %sCUDA %d.%d: %s", request->input,
                               wants_ptx ? "PTX for " : "", CUDLI_VERSION_PARTS(request->release),
                               cudl_last_error());
    else if (ptx.failed)
        exit_status = cli_fail(CLI_NO, "the host is out of memory");
    else
        exit_status = cli_write_file(request->output, result.data, result.size);
    if (exit_status == CLI_FINE)
        report_lowered(request, &recipient, fatbin, cudli_bytes_view(&carried));
    cudli_bytes_free(&carried);
    cudli_bytes_free(&ptx);
    return exit_status;
}

static int run_lower(int argc, char **argv)
{
    struct lower_request request = {0};
    if (!parse_lower_options(argc, argv, &request))
        return CLI_USAGE;
    int since = cudli_architecture_since(request.gpu);
    if (since > request.release)
        return cli_fail(CLI_NO, "no driver before CUDA %d.%d runs an sm_%d GPU",
                        CUDLI_VERSION_PARTS(since), request.gpu);
    char *bytes;
    size_t size;
    int error = strcmp(request.input, "-") == 0
                    ? cudli_stream_read(stdin, UINT32_MAX, &bytes, &size)
                    : cudli_file_read(request.input, UINT32_MAX, &bytes, &size);
    if (error)
        return cli_fail(CLI_USAGE, "cannot read %s: %s", request.input, strerror(error));
    struct cudli_bytes fatbin = {0};
    cudl_status status = as_fatbin((struct cudli_view){bytes, size}, &fatbin);
    free(bytes);
    int exit_status;
    if (status != CUDL_SUCCESS)
        exit_status = cli_fail(CLI_USAGE, "cannot use %s: %s", request.input, cudl_last_error());
    else if (fatbin.failed)
        exit_status = cli_fail(CLI_NO, "the host is out of memory");
    else
        exit_status = lower_fatbin(&request, cudli_bytes_view(&fatbin));
    cudli_bytes_free(&fatbin);
    return exit_status;
}

const struct cli_command cli_lower = {
    .name = "lower",
    .summary = "Rewrite device code so that an older driver loads it",
    .help =
        "Usage: cudl lower FILE --cuda X.Y [--gpu sm_NN] -o OUT [--json]\n"
        "\n"
        "Writes what cudl would hand a driver of that CUDA version for FILE, which is PTX, a "
        "fatbin\n"
        "or a cubin. Cubins that the driver cannot load are dropped, and PTX is unpacked and "
        "lowered.\n"
        "It needs no driver and no toolkit. The exit status is 1 if the code cannot be carried.\n"
        "\n"
        "Options:\n"
        "  --cuda X.Y        the version of the driver that will load the result\n"
        "  --gpu sm_NN       keep only the code for this GPU, not for all that the driver knows\n"
        "  -o, --output OUT  PTX if OUT ends in .ptx, else a fatbin; - is standard output\n"
        "  --json            report the result as JSON\n"
        "\n"
        "Example:\n"
        "  cudl lower kernels.fatbin --cuda 11.4 -o kernels-11.4.fatbin\n",
    .run = run_lower,
};
