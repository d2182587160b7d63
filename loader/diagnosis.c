/*
 * Explains why the driver did not load or start. The driver's error codes are ambiguous, so each
 * rule here weighs the code against what the system's own files show (system_probe.h).
 */
#include "base/paths.h"
#include "base/process.h"
#include "base/sized.h"
#include "known_causes.h"
#include "state.h"
#include "system_probe.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct inquiry {
    cudl_diagnosis result;
    struct cudli_system_facts facts;
    const struct cudli_search *search;
};

static const char *const problem_names[] = {
    [CUDL_PROBLEM_NONE] = "none",
    [CUDL_PROBLEM_OTHER] = "other",
    [CUDL_PROBLEM_NO_DRIVER] = "no_driver",
    [CUDL_PROBLEM_ONLY_STUB] = "only_stub",
    [CUDL_PROBLEM_BAD_CHOICE] = "bad_choice",
    [CUDL_PROBLEM_NO_GPU] = "no_gpu",
    [CUDL_PROBLEM_DEVICES_HIDDEN] = "devices_hidden",
    [CUDL_PROBLEM_NO_KERNEL_MODULE] = "no_kernel_module",
    [CUDL_PROBLEM_RELEASE_MISMATCH] = "release_mismatch",
    [CUDL_PROBLEM_COMPAT_TOO_OLD] = "compat_too_old",
    [CUDL_PROBLEM_COMPAT_NOT_ALLOWED] = "compat_not_allowed",
    [CUDL_PROBLEM_NO_UVM_NODE] = "no_uvm_node",
    [CUDL_PROBLEM_NO_ACCESS] = "no_access",
    [CUDL_PROBLEM_CONTAINER] = "container",
    [CUDL_PROBLEM_WSL_SHADOWED] = "wsl_shadowed",
    [CUDL_PROBLEM_FORKED] = "forked",
    [CUDL_PROBLEM_FABRIC_NOT_READY] = "fabric_not_ready",
    [CUDL_PROBLEM_MPS] = "mps",
};

/* Records the cause and the advice. Returns true, so that a rule can end with `&& conclude()`. */
CUDLI_PRINTF(4)
static bool conclude(struct inquiry *inquiry, cudl_problem problem, const char *advice,
                     const char *cause, ...)
{
    cudl_diagnosis *result = &inquiry->result;
    result->problem = problem;
    snprintf(result->advice, sizeof result->advice, "%s", advice);
    va_list arguments;
    va_start(arguments, cause);
    vsnprintf(result->cause, sizeof result->cause, cause, arguments);
    va_end(arguments);
    return true;
}

/* A container sees its host's bus and kernel module, but only the nodes that it was given. */
static bool container_lacks_gpu(struct inquiry *inquiry)
{
    const struct cudli_system_facts *seen = &inquiry->facts;
    return seen->container && (seen->card || seen->module_release[0]) && !seen->gpu_node &&
           conclude(inquiry, CUDL_PROBLEM_CONTAINER,
                    "Start it with `docker run --gpus all`, `podman run --device "
                    "nvidia.com/gpu=all` or a GPU request in the pod. The host needs the NVIDIA "
                    "Container Toolkit.",
                    "The host has an NVIDIA GPU, but this container was started without it.");
}

static bool only_stub(struct inquiry *inquiry)
{
    const char *advice =
        inquiry->search->chosen
            ? "Name the real libcuda.so.1, or unset CUDL_DRIVER to let cudl search."
            : "Install the NVIDIA driver, which is a package apart from the CUDA toolkit, and keep "
              "the stubs folder off LD_LIBRARY_PATH.";
    for (size_t i = 0; i < inquiry->search->candidate_count; i++) {
        cudl_candidate candidate = cudli_candidate_at(inquiry->search, i);
        if (candidate.outcome == CUDL_OUTCOME_STUB)
            return conclude(inquiry, CUDL_PROBLEM_ONLY_STUB, advice,
                            "%s is the toolkit's stub, which is only for linking. No real NVIDIA "
                            "driver was loaded.",
                            candidate.path);
    }
    return false;
}

static bool only_broken_files(struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->search->candidate_count; i++) {
        cudl_candidate candidate = cudli_candidate_at(inquiry->search, i);
        if (cudli_outcome_is_fault(candidate.outcome))
            return conclude(inquiry, CUDL_PROBLEM_NO_DRIVER,
                            "Reinstall the NVIDIA driver, or set CUDL_DRIVER to a working copy.",
                            "No usable NVIDIA driver was found. cudl passed over %s: %s.",
                            candidate.path, candidate.detail);
    }
    return false;
}

static void explain_load(struct inquiry *inquiry)
{
    const struct cudli_search *search = inquiry->search;
    const struct cudli_system_facts *seen = &inquiry->facts;
    bool searched = !search->chosen && search->status == CUDL_ERROR_NO_DRIVER;
    if ((searched && container_lacks_gpu(inquiry)) ||
        (search->status == CUDL_ERROR_NO_DRIVER && only_stub(inquiry)) ||
        (searched && only_broken_files(inquiry)))
        return;
    if (search->status == CUDL_ERROR_OUT_OF_HOST_MEMORY) {
        conclude(inquiry, CUDL_PROBLEM_OTHER, "Free some memory, and start the program again.",
                 "%s", search->failure);
    } else if (!searched) {
        conclude(
            inquiry, CUDL_PROBLEM_BAD_CHOICE,
            "Correct the setting or remove it. cudl does not fall back from an explicit choice.",
            "%s", search->failure);
    } else if (seen->container && seen->gpu_node) {
        conclude(inquiry, CUDL_PROBLEM_NO_DRIVER,
                 "Add `compute` to NVIDIA_DRIVER_CAPABILITIES when you start the container.",
                 "This container has the GPU, but not the NVIDIA driver's library.");
    } else {
        conclude(
            inquiry, CUDL_PROBLEM_NO_DRIVER,
            "On a machine with an NVIDIA GPU, install the NVIDIA driver with its CUDA library "
            "(libcuda1 on Debian). If it lies in an unusual place, set CUDL_DRIVER to its path.",
            "No NVIDIA driver was found.%s",
            seen->bus_is_visible && !seen->card ? " This machine shows no NVIDIA GPU either." : "");
    }
}

static bool forked(struct inquiry *inquiry)
{
    return inquiry->result.status == CUDL_ERROR_NOT_INITIALIZED &&
           (cudli_in_forked_child || inquiry->facts.forked) &&
           conclude(inquiry, CUDL_PROBLEM_FORKED,
                    "Fork before the first CUDA call, or start workers with exec (in Python, the "
                    "\"spawn\" start method).",
                    "This process was made by fork() after its parent initialised CUDA, so it "
                    "cannot use CUDA.");
}

static bool compat_fails(struct inquiry *inquiry)
{
    static const char advice[] =
        "Take its folder off LD_LIBRARY_PATH and out of /etc/ld.so.conf.d, or remove the "
        "cuda-compat package, so that the system's own libcuda.so.1 loads.";
    const struct cudli_system_facts *seen = &inquiry->facts;
    const char *path = inquiry->search->path;
    if (inquiry->result.status == CUDL_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE)
        return conclude(inquiry, CUDL_PROBLEM_COMPAT_NOT_ALLOWED, advice,
                        "%s is newer than the kernel module, so it acts as a compat library, which "
                        "this GPU does not allow (error 804).",
                        path);
    bool newer = seen->module_release[0] &&
                 strtol(seen->library_release, NULL, 10) > strtol(seen->module_release, NULL, 10);
    return inquiry->result.status == CUDL_ERROR_SYSTEM_DRIVER_MISMATCH && seen->compat && !newer &&
           conclude(inquiry, CUDL_PROBLEM_COMPAT_TOO_OLD, advice,
                    "%s is a compat library that is too old for the kernel module%s%s (error 803).",
                    path, seen->module_release[0] ? " " : "", seen->module_release);
}

static bool releases_differ(struct inquiry *inquiry)
{
    const struct cudli_system_facts *seen = &inquiry->facts;
    const char *library = seen->library_release;
    const char *module = seen->module_release;
    bool differ = library[0] && module[0] && strcmp(library, module) != 0 && !seen->compat;
    return (differ || inquiry->result.status == CUDL_ERROR_SYSTEM_DRIVER_MISMATCH) &&
           conclude(inquiry, CUDL_PROBLEM_RELEASE_MISMATCH,
                    "If the driver was just updated, reboot. Otherwise that file is a leftover or "
                    "an old compat library: remove it, or reinstall the driver.",
                    "The driver library %s (release %s) does not match the kernel module (release "
                    "%s); cuInit gave error %d.",
                    inquiry->search->path, library[0] ? library : "unknown",
                    module[0] ? module : "unknown", inquiry->result.status);
}

/* Not cudli_setting(): the driver obeys this variable even where cudl ignores the environment. */
static const char *visible_devices(void)
{
    return cudli_process_getenv("CUDA_VISIBLE_DEVICES");
}

static bool devices_hidden(struct inquiry *inquiry)
{
    const char *list = visible_devices();
    cudl_status status = inquiry->result.status;
    return list && (status == CUDL_ERROR_NO_DEVICE || status == CUDL_ERROR_INVALID_DEVICE) &&
           conclude(
               inquiry, CUDL_PROBLEM_DEVICES_HIDDEN,
               "Unset CUDA_VISIBLE_DEVICES, or set it to ordinals or UUIDs that `nvidia-smi -L` "
               "lists. Under a job scheduler, ask it for a GPU.",
               "CUDA_VISIBLE_DEVICES is \"%s\", which leaves no GPU visible.", list);
}

/* An empty list, or one that starts with -1, is a cause whatever else is wrong. */
static bool all_devices_hidden(struct inquiry *inquiry)
{
    const char *list = visible_devices();
    return list && (!list[0] || list[0] == '-') && devices_hidden(inquiry);
}

/* A list of ordinals or UUIDs is to blame only if the machine may have a GPU that it misses. */
static bool list_misses_devices(struct inquiry *inquiry)
{
    const struct cudli_system_facts *seen = &inquiry->facts;
    bool no_card = seen->bus_is_visible && !seen->card && !cudli_state->simulated;
    return !no_card && devices_hidden(inquiry);
}

static bool wsl_shadowed(struct inquiry *inquiry)
{
    const char *own = inquiry->facts.wsl_driver;
    const char *path = inquiry->search->path;
    return own[0] && !cudli_same_file(own, path) && !strstr(path, "/usr/lib/wsl/") &&
           conclude(inquiry, CUDL_PROBLEM_WSL_SHADOWED,
                    "Remove the NVIDIA driver packages from this distribution, or set "
                    "CUDL_DRIVER=/usr/lib/wsl/lib/libcuda.so.1.",
                    "Under WSL only Windows' driver works, but %s hides %s.", path, own);
}

static bool node_closed(struct inquiry *inquiry)
{
    return inquiry->facts.closed_node[0] &&
           conclude(inquiry, CUDL_PROBLEM_NO_ACCESS,
                    "Join the group that owns it (`ls -l /dev/nvidia*` shows which; often video), "
                    "then log in again.",
                    "This user has no permission to open %s.", inquiry->facts.closed_node);
}

static bool module_missing(struct inquiry *inquiry)
{
    const struct cudli_system_facts *seen = &inquiry->facts;
    return seen->card && !seen->module_release[0] &&
           conclude(inquiry, CUDL_PROBLEM_NO_KERNEL_MODULE,
                    "Run `sudo modprobe nvidia`. If that fails, `sudo dmesg` says why; common "
                    "causes are Secure Boot, nouveau, and a kernel update.",
                    "This machine has an NVIDIA GPU, but the nvidia kernel module is not loaded.");
}

static bool uvm_missing(struct inquiry *inquiry)
{
    return inquiry->result.status == CUDL_ERROR_UNKNOWN && inquiry->facts.uvm_node_is_missing &&
           conclude(inquiry, CUDL_PROBLEM_NO_UVM_NODE,
                    "Run `sudo nvidia-modprobe -u -c 0`. For a container, do so on the host and "
                    "start the container again.",
                    "The UVM device node /dev/nvidia-uvm is missing (error 999).");
}

static bool refuses_to_initialise(struct inquiry *inquiry)
{
    return inquiry->result.status == CUDL_ERROR_NOT_INITIALIZED &&
           conclude(
               inquiry, CUDL_PROBLEM_OTHER,
               "See what `sudo dmesg` reports. With the open kernel module, loading nvidia_uvm "
               "with uvm_disable_hmm=1 often helps.",
               "The NVIDIA driver did not initialise (error 3). The usual cause is fork() "
               "after CUDA was initialised, but this process shows no sign of that.");
}

static bool no_gpu(struct inquiry *inquiry)
{
    return inquiry->result.status == CUDL_ERROR_NO_DEVICE &&
           conclude(
               inquiry, CUDL_PROBLEM_NO_GPU,
               inquiry->facts.card
                   ? "The bus does show one, so this driver may not support it: see `sudo "
                     "dmesg` and `nvidia-smi`."
                   : "Use a machine with an NVIDIA GPU; a virtual one needs it passed through. "
                     "To test without one, use `cudl sim`.",
               "The NVIDIA driver loaded, but found no GPU.");
}

static bool code_is_telling(struct inquiry *inquiry)
{
    const struct cudli_known_cause *known = cudli_known_cause_of(inquiry->result.status);
    return known && conclude(inquiry, known->problem, known->advice, "%s (error %d).", known->cause,
                             inquiry->result.status);
}

static void explain_start(struct inquiry *inquiry)
{
    /* The surest evidence comes first. */
    static bool (*const rules[])(struct inquiry *) = {
        forked,         all_devices_hidden, code_is_telling,     compat_fails,
        wsl_shadowed,   releases_differ,    node_closed,         container_lacks_gpu,
        module_missing, uvm_missing,        list_misses_devices, refuses_to_initialise,
        no_gpu,
    };
    for (size_t i = 0; i < CUDLI_COUNT_OF(rules); i++)
        if (rules[i](inquiry))
            return;
    cudl_status status = inquiry->result.status;
    conclude(inquiry, CUDL_PROBLEM_OTHER,
             "See what `nvidia-smi` and `sudo dmesg` report. After a suspend, reloading the "
             "nvidia_uvm module or a reboot often helps.",
             "The NVIDIA driver did not start: %s (%d), %s.", cudl_status_name(status), status,
             cudl_status_description(status));
}

static cudl_status start_driver(void)
{
    int count = 0;
    CUDLI_RETURN_ON_ERROR(cudl_driver_load(NULL));
    CUDLI_RETURN_ON_ERROR(cudli_table()->Init(0));
    CUDLI_RETURN_ON_ERROR(cudli_table()->DeviceGetCount(&count));
    return count > 0 ? CUDL_SUCCESS : CUDL_ERROR_NO_DEVICE;
}

cudl_status cudl_diagnose(cudl_diagnosis *diagnosis)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(diagnosis, "cudl_diagnosis"));
    struct inquiry inquiry = {.result.status = start_driver()};
    inquiry.search = &cudli_state->search;
    if (inquiry.result.status != CUDL_SUCCESS) {
        cudli_system_probe(inquiry.search->root, inquiry.search->path, &inquiry.facts);
        if (inquiry.search->status != CUDL_SUCCESS)
            explain_load(&inquiry);
        else
            explain_start(&inquiry);
    }
    inquiry.result.name = problem_names[inquiry.result.problem];
    cudli_sized_write(diagnosis, &inquiry.result, sizeof inquiry.result);
    return CUDL_SUCCESS;
}
