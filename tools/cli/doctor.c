#include "arch/targets.h"
#include "base/settings.h"
#include "command.h"
#include "driver.h"
#include "json.h"
#include "known_causes.h"
#include "management.h"
#include "test_kernel.h"

#include <cudl/architecture.h>
#include <cudl/diagnosis.h>

#include <string.h>

struct report {
    cudl_driver_info driver; /* all zero with none */
    cudl_diagnosis diagnosis;
    int ordinal;
    struct test_kernel_result result;
    long long memory_used; /* on that device before the test, or -1 */
    char cap_note[256];    /* empty with no cap */
};

static const char *advice_for(cudl_status status)
{
    const struct cudli_known_cause *known = cudli_known_cause_of(status);
    switch (status) {
    case CUDL_ERROR_OUT_OF_MEMORY:
        return "Other programs hold the GPU's memory; `nvidia-smi` lists them.";
    case CUDL_ERROR_JIT_COMPILER_NOT_FOUND:
        return "Install libnvidia-ptxjitcompiler of the same release as the driver.";
    case CUDL_ERROR_JIT_COMPILATION_DISABLED:
        return "Unset CUDA_DISABLE_PTX_JIT.";
    default:
        return known
                   ? known->advice
                   : "See what `nvidia-smi` and `sudo dmesg` report. CUDL_TRACE=1 shows each call.";
    }
}

static void find_fault(cudl_diagnosis *diagnosis, const char *name, const char *cause,
                       const char *advice)
{
    diagnosis->name = name;
    snprintf(diagnosis->cause, sizeof diagnosis->cause, "%s", cause);
    snprintf(diagnosis->advice, sizeof diagnosis->advice, "%s", advice);
}

/* One busy or broken GPU does not condemn the machine, so this stops at the first that works. */
static void try_devices(struct report *report)
{
    cudl_diagnosis *diagnosis = &report->diagnosis;
    int count = 1;
    cudli_table()->DeviceGetCount(&count);
    for (int ordinal = 0; ordinal < count && !report->result.right; ordinal++) {
        report->ordinal = ordinal;
        report->memory_used = cli_management_memory_used(ordinal);
        diagnosis->status = test_kernel_run(ordinal, &report->result);
    }
    if (diagnosis->status != CUDL_SUCCESS)
        find_fault(diagnosis, "kernel_failed", cudl_last_error(), advice_for(diagnosis->status));
    else if (report->driver.simulated)
        find_fault(diagnosis, "simulated",
                   "Every call worked, but the driver is simulated, so no GPU ran the kernel.",
                   "Run this outside `cudl sim` to test the machine.");
    else if (!report->result.right)
        find_fault(diagnosis, "wrong_result", "The test kernel ran, but its results were wrong.",
                   "The GPU may be faulty: look for Xid errors in `sudo dmesg`.");
}

/* A program that passes under the cap may still meet an older GPU on the older driver. */
static void explain_cap(struct report *report)
{
    static const char limit[] = "The cap cannot change the GPU's architecture.";
    int cap = report->driver.version;
    if (cap == report->driver.uncapped_version)
        return;
    cudl_architecture gpu = {.size = sizeof gpu};
    if (report->result.device_name[0])
        cudl_architecture_get_for_device(report->ordinal, &gpu);
    int architecture = gpu.major * 10 + gpu.minor;
    int first = cudli_arch_first_cuda(architecture, 0);
    if (first > cap)
        snprintf(report->cap_note, sizeof report->cap_note,
                 "%s This one is sm_%d, which no driver before CUDA %d.%d runs, so a real CUDA "
                 "%d.%d machine uses other device code.",
                 limit, architecture, CUDLI_VERSION_PARTS(first), CUDLI_VERSION_PARTS(cap));
    else
        snprintf(report->cap_note, sizeof report->cap_note, "%s", limit);
}

static const char mismatch[] = "NVML does not match the kernel module, so nvidia-smi fails.";
static const char mismatch_advice[] =
    "If the driver was just updated, reboot. Otherwise reinstall the driver.";

/* NVML knows of a mismatch even where the system's files, and the driver's error, do not show it.
 */
static void consult_nvml(cudl_diagnosis *diagnosis)
{
    bool vague = diagnosis->problem == CUDL_PROBLEM_OTHER ||
                 diagnosis->problem == CUDL_PROBLEM_NO_GPU ||
                 diagnosis->problem == CUDL_PROBLEM_NO_UVM_NODE;
    if (vague && cli_management_get()->mismatch)
        find_fault(diagnosis, "release_mismatch",
                   "The NVIDIA driver did not start, and NVML reports that the driver's libraries "
                   "do not match the kernel module.",
                   mismatch_advice);
}

static void write_nvml_json(const struct report *report)
{
    const struct cli_management *nvml = cli_management_get();
    if (!nvml->release[0] && !nvml->mismatch) {
        json_string("nvml", NULL);
        return;
    }
    json_object("nvml");
    json_string("driver_release", nvml->release[0] ? nvml->release : NULL);
    json_bool("matches_kernel_module", !nvml->mismatch);
    if (report->memory_used < 0)
        json_string("memory_used", NULL);
    else
        json_integer("memory_used", report->memory_used);
    json_end();
}

static void write_nvml_text(const struct report *report)
{
    const struct cli_management *nvml = cli_management_get();
    if (nvml->mismatch)
        printf("Note     %s %s\n", mismatch, mismatch_advice);
    if (nvml->release[0])
        printf("Release  %s\n", nvml->release);
    if (report->memory_used >= 0)
        printf("Memory   %lld MiB in use\n", report->memory_used >> 20);
}

static bool is_ok(const struct report *report)
{
    return !report->diagnosis.cause[0];
}

static void write_json(const struct report *report)
{
    bool ok = is_ok(report);
    json_object(NULL);
    json_bool("ok", ok);
    if (report->driver.path) {
        json_object("driver");
        json_string("path", report->driver.path);
        json_integer("version", report->driver.version);
        json_integer("uncapped_version", report->driver.uncapped_version);
        json_bool("simulated", report->driver.simulated);
        json_end();
    } else {
        json_string("driver", NULL);
    }
    json_list("candidates");
    cudl_candidate candidate = {.size = sizeof candidate};
    for (size_t i = 0; cudl_candidate_get(i, &candidate) == CUDL_SUCCESS; i++) {
        json_object(NULL);
        json_string("path", candidate.path);
        json_string("outcome", candidate.name);
        json_string("detail", candidate.detail);
        json_end();
    }
    json_end();
    json_string("device", report->result.device_name[0] ? report->result.device_name : NULL);
    write_nvml_json(report);
    json_string("cap_note", report->cap_note[0] ? report->cap_note : NULL);
    json_integer("status", report->diagnosis.status);
    json_string("problem_name", ok ? NULL : report->diagnosis.name);
    json_string("problem", ok ? NULL : report->diagnosis.cause);
    json_string("advice", ok ? NULL : report->diagnosis.advice);
    json_end();
}

static void write_text(const struct report *report)
{
    const cudl_driver_info *driver = &report->driver;
    const char *plain = cli_style(CLI_PLAIN);
    cudl_candidate candidate = {.size = sizeof candidate};
    for (size_t i = 0; cudl_candidate_get(i, &candidate) == CUDL_SUCCESS; i++)
        printf("%-9s%s: %s\n", i == 0 ? "Tried" : "", candidate.path, candidate.detail);
    if (driver->path) {
        printf("Driver   %s, %sCUDA %d.%d", driver->path, driver->simulated ? "simulated " : "",
               CUDLI_VERSION_PARTS(driver->uncapped_version));
        if (driver->version != driver->uncapped_version)
            printf(", capped at %d.%d", CUDLI_VERSION_PARTS(driver->version));
        putchar('\n');
    }
    if (report->result.device_name[0])
        printf("Device   %d: %s\n", report->ordinal, report->result.device_name);
    write_nvml_text(report);
    if (report->cap_note[0])
        printf("Note     %s\n", report->cap_note);
    if (is_ok(report))
        printf("%sOK%s       The GPU ran a kernel, and its results were right.\n",
               cli_style(CLI_GOOD), plain);
    else
        printf("%sProblem%s  %s\n%sAdvice%s   %s\n", cli_style(CLI_BAD), plain,
               report->diagnosis.cause, cli_style(CLI_BOLD), plain, report->diagnosis.advice);
}

static int run(int argc, char **argv)
{
    bool json = cli_wants_json(argc, argv);
    struct report report = {
        .driver.size = sizeof report.driver,
        .diagnosis.size = sizeof report.diagnosis,
        .memory_used = -1,
    };
    cudl_driver_get_info(&report.driver);
    cudl_diagnose(&report.diagnosis);
    if (report.diagnosis.problem == CUDL_PROBLEM_NONE)
        try_devices(&report);
    consult_nvml(&report.diagnosis);
    explain_cap(&report);
    if (json)
        write_json(&report);
    else
        write_text(&report);
    return is_ok(&report) ? CLI_FINE : CLI_NO;
}

const struct cli_command cli_doctor = {
    .name = "doctor",
    .summary = "Check that CUDA works here, and say why if it does not",
    .help =
        "Usage: cudl doctor [--json]\n"
        "\n"
        "Finds the driver, starts it, runs a small kernel and checks the result. It lists each\n"
        "file that it tried, and gives the cause and the cure of a failure. It changes nothing\n"
        "on the system, and exits 0 only if a GPU ran the kernel.\n"
        "\n"
        "Options:\n"
        "  --json  Print {ok, driver, candidates, device, nvml, cap_note, status,\n"
        "          problem_name, problem, advice}\n"
        "\n"
        "Example:\n"
        "  cudl doctor --json\n",
    .run = run,
};
