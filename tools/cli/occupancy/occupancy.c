/* Pairs each kernel with each architecture, and shows the reports. */
#include "report.h"

#include "../command.h"
#include "../console.h"

#include <cudl/device.h>

#include <stdlib.h>
#include <string.h>

struct job {
    struct request request;
    struct build_log log;
    struct report *reports;
    size_t count;
    size_t room;
    bool served[MOST_ARCHITECTURES]; /* the log has code for that --arch */
    bool unserved;                   /* it has none for one that was named */
};

static int add_report(struct job *job, const cudl_architecture *sm, const struct log_kernel *kernel)
{
    if (job->count == job->room) {
        job->room = job->room ? 2 * job->room : 16;
        void *grown = job->room <= SIZE_MAX / sizeof *job->reports
                          ? realloc(job->reports, job->room * sizeof *job->reports)
                          : NULL;
        if (!grown)
            return cli_fail(CLI_NO,
                            "too many kernels to hold in memory; choose some with --kernel");
        job->reports = grown;
    }
    if (report_make(&job->request, sm, kernel, &job->reports[job->count++]) != CUDL_SUCCESS)
        return cli_fail(CLI_NO, "%s", cudl_last_error());
    return CLI_FINE;
}

static int use_device(struct request *request, const char *lack)
{
    cudl_device device = request->device == NOT_GIVEN ? 0 : request->device;
    request->architectures->size = sizeof *request->architectures;
    if (cudl_architecture_get_for_device(device, request->architectures) != CUDL_SUCCESS ||
        cudl_device_get_name(device, sizeof request->device_name, request->device_name) !=
            CUDL_SUCCESS)
        return cli_fail(CLI_NO, "%sno GPU could be read. Give --arch, such as --arch 9.0.\n%s",
                        lack, cudl_last_error());
    request->architecture_count = 1;
    return CLI_FINE;
}

static int add_plain_reports(struct job *job)
{
    struct request *request = &job->request;
    if (request->kernel_part)
        return cli_fail(CLI_USAGE, "--kernel needs a build log");
    int status = request->architecture_count ? CLI_FINE : use_device(request, "");
    for (size_t i = 0; status == CLI_FINE && i < request->architecture_count; i++)
        status = add_report(job, &request->architectures[i], NULL);
    return status;
}

/* How well a kernel's code suits `sm`, or 0 if it cannot run there. */
static int suitability(const struct log_kernel *kernel, const cudl_architecture *sm)
{
    cudl_architecture built = {.size = sizeof built};
    if (cudl_architecture_parse(kernel->target, &built) != CUDL_SUCCESS)
        return 1;
    if (built.major != sm->major || built.minor > sm->minor ||
        (built.suffix == 'a' && built.minor != sm->minor))
        return 0;
    return 2 + 2 * built.minor + (built.suffix == sm->suffix);
}

/* Reports on the builds of one kernel that suit each architecture best. */
static int add_for_architectures(struct job *job, const struct log_kernel *builds, size_t count)
{
    int status = CLI_FINE;
    for (size_t a = 0; a < job->request.architecture_count; a++) {
        const cudl_architecture *sm = &job->request.architectures[a];
        int best = 1;
        for (size_t i = 0; i < count; i++) {
            int fit = suitability(&builds[i], sm);
            best = fit > best ? fit : best;
        }
        for (size_t i = 0; status == CLI_FINE && i < count; i++) {
            if (suitability(&builds[i], sm) == best) {
                status = add_report(job, sm, &builds[i]);
                job->served[a] = true;
            }
        }
    }
    return status;
}

static int add_as_built(struct job *job, const struct log_kernel *builds, size_t count)
{
    int status = CLI_FINE;
    for (const struct log_kernel *each = builds; status == CLI_FINE && each < builds + count;
         each++) {
        cudl_architecture built = {.size = sizeof built};
        if (cudl_architecture_parse(each->target, &built) == CUDL_SUCCESS)
            status = add_report(job, &built, each);
        else
            cli_warn("line %zu of the log names no architecture for its kernel, which is left out; "
                     "give --arch to include it",
                     each->line);
    }
    return status;
}

static int report_unserved(struct job *job, size_t chosen)
{
    const struct request *request = &job->request;
    if (chosen == 0)
        return cli_fail(CLI_USAGE, "--kernel \"%s\" is part of no kernel's name",
                        request->kernel_part);
    for (size_t a = 0; a < request->architecture_count && !request->all; a++) {
        if (job->served[a])
            continue;
        job->unserved = true;
        cli_fail(CLI_NO, "the log has no code that runs on %s; leave out --arch to see what it has",
                 phrase_capability(&request->architectures[a]).text);
    }
    return job->count ? CLI_FINE : CLI_NO;
}

static int add_logged_reports(struct job *job)
{
    struct request *request = &job->request;
    const struct log_kernel *kernels = job->log.kernels;
    size_t targeted = 0;
    for (size_t i = 0; i < job->log.count; i++)
        targeted += *kernels[i].target != '\0';
    int status = CLI_FINE;
    if (request->device != NOT_GIVEN || (!request->architecture_count && !targeted))
        status = use_device(request, targeted ? "" : "the log names no architecture, and ");
    size_t chosen = 0;
    for (size_t first = 0, end = 0; status == CLI_FINE && first < job->log.count; first = end) {
        while (end < job->log.count && strcmp(kernels[end].name, kernels[first].name) == 0)
            end++;
        if (request->kernel_part && !strstr(kernels[first].name, request->kernel_part))
            continue;
        chosen++;
        status = (request->architecture_count ? add_for_architectures
                                              : add_as_built)(job, kernels + first, end - first);
    }
    return status == CLI_FINE ? report_unserved(job, chosen) : status;
}

/* With no kernel described by options, whatever is piped in is the log. */
static bool input_is_log(const struct request *request)
{
    const int patience_ms = 2000;
    if (request->registers != NOT_GIVEN || request->static_shared != NOT_GIVEN)
        return false;
    enum cli_input input = cli_console_input(patience_ms);
    if (input == CLI_INPUT_SILENT)
        cli_warn("waiting for a build log on standard input; give --regs to do without one");
    return input != CLI_INPUT_NONE;
}

static void print_remarks(const struct build_log *log, const char *name)
{
    for (size_t i = 0; i < log->remark_count && i < LOG_MOST_REMARKS; i++)
        cli_warn("%s, line %zu: %s", name, log->remarks[i].line, log->remarks[i].text);
    if (log->remark_count > LOG_MOST_REMARKS)
        cli_warn("%s has %zu more such lines", name, log->remark_count - LOG_MOST_REMARKS);
}

static int read_log(struct job *job)
{
    const char *path = job->request.log_path;
    if (!path && !input_is_log(&job->request))
        return CLI_FINE;
    char *text = cli_read_text(path ? path : "-");
    if (!text)
        return CLI_USAGE;
    bool is_optional = !path && !*text;
    cli_clean_tool_output(text);
    bool fits = log_read(text, &job->log);
    free(text);
    const char *name = cli_input_name(path ? path : "-");
    if (!fits)
        return cli_fail(CLI_NO, "%s has too many kernels to hold in memory", name);
    print_remarks(&job->log, name);
    if (job->log.count == 0 && !is_optional)
        return cli_fail(CLI_USAGE,
                        "%s describes no kernel. Give the output of `nvcc -Xptxas -v ... 2>&1` or "
                        "`cuobjdump -res-usage`",
                        name);
    return CLI_FINE;
}

static int show(const struct job *job)
{
    const struct request *request = &job->request;
    if (request->json)
        print_json(job->reports, job->count);
    else if (job->count == 1)
        print_report(job->reports);
    else
        print_table(job->reports, job->count);
    int error = request->plot_path ? write_plot(request->plot_path, job->reports, job->count) : 0;
    if (error)
        return cli_fail(CLI_NO, "cannot write %s: %s", request->plot_path, strerror(error));
    size_t stuck = job->unserved;
    for (size_t i = 0; i < job->count; i++)
        stuck += *job->reports[i].reason != '\0';
    /* Among all architectures, the oldest refuse most kernels. */
    return stuck == 0 || (request->all && stuck < job->count) ? CLI_FINE : CLI_NO;
}

static int run(int argc, char **argv)
{
    struct job job = {0};
    if (!request_read(argc, argv, &job.request))
        return CLI_USAGE;
    if (job.request.list_gpus) {
        print_gpu_list(job.request.json);
        return CLI_FINE;
    }
    int status = read_log(&job);
    if (status == CLI_FINE)
        status = job.log.count ? add_logged_reports(&job) : add_plain_reports(&job);
    if (status == CLI_FINE)
        status = show(&job);
    free(job.reports);
    log_free(&job.log);
    return job.log.is_damaged ? CLI_USAGE : status;
}

const struct cli_command cli_occupancy = {
    .name = "occupancy",
    .summary = "Show how many blocks of a kernel fit on a GPU, and what would fit more",
    .help =
        "Usage: cudl occupancy [OPTION]... [LOG]\n"
        "\n"
        "Works out a kernel's occupancy, with or without a GPU. Describe the kernel with options,\n"
        "or give a LOG from `nvcc -Xptxas -v` or `cuobjdump -res-usage`. Standard input is the\n"
        "log if LOG is -, or if it is piped and neither --regs nor --smem is given.\n"
        "The exit status is 1 if a launch cannot run, and 2 if a kernel's line is unreadable.\n"
        "\n"
        "Options:\n"
        "  --arch NAME,...      9.0, sm_90, H100 and so on, or all (default: the log's, or GPU 0)\n"
        "  --device N           Use this GPU's limits\n"
        "  --sms N              The number of SMs, for the grid size and clusters\n"
        "  --block N            Threads in a block, as 256 or 16x16 (default: the best size)\n"
        "  --regs N             Registers for each thread\n"
        "  --smem SIZE          Static shared memory for each block, as 16384, 16K or 16KiB\n"
        "  --dynamic-smem SIZE  Dynamic shared memory for each block\n"
        "  --barriers N         Barriers for each block\n"
        "  --carveout PERCENT   The preferred share of shared memory\n"
        "  --cache KIND         The cache preference: none, shared, l1 or equal\n"
        "  --partitioned MODE   Partitioned global caching: off, on or strict\n"
        "  --optin              The kernel opts in to more than 48 KiB of shared memory\n"
        "  --oversized          It also runs in oversized mode, where there is one\n"
        "  --cluster N          Count active clusters of N blocks\n"
        "  --groups N,...       The SMs in each group that can hold a cluster\n"
        "  --log LOG            The same as the operand\n"
        "  --kernel TEXT        Only the log's kernels whose names contain TEXT\n"
        "  --plot FILE.svg      Draw occupancy against block size, registers and shared memory\n"
        "  --list-gpus          List the architectures and cards that cudl knows, with their "
        "limits\n"
        "  --json               Print an object, or a list of them for several reports\n"
        "\n"
        "Example:\n"
        "  cudl occupancy --arch 9.0 --block 256 --regs 40 --smem 8K\n"
        "  nvcc -c -Xptxas -v kernels.cu 2>&1 | cudl occupancy --block 256\n",
    .run = run,
};
