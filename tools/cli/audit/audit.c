/* The `cudl audit` command: its options, and which reader each input goes to. */
#include "audit.h"

#include "../command.h"
#include "arch/targets.h"
#include "base/text.h"
#include "code/detect.h"

#include <string.h>
#include <unistd.h>

static bool read_gpu(struct audit *audit, const char *text)
{
    if (audit->gpu)
        return !cli_fail(CLI_USAGE, "give --gpu once, and run the command again for another GPU");
    if (!cli_parse_gpu("--gpu", text, &audit->gpu))
        return false;
    return cudli_architecture_since(audit->gpu) ||
           !cli_fail(CLI_USAGE, "--gpu: cudl knows no driver for sm_%d", audit->gpu);
}

static void read_optional(struct audit *audit, const char *list)
{
    static const char separators[] = ", \t\r\n";
    while (*(list += strspn(list, separators))) {
        struct cudli_view name = {list, strcspn(list, separators)};
        name_set_add(audit, &audit->optional, name);
        list += name.size;
    }
}

static bool read_options(int argc, char **argv, struct audit *audit, bool *json)
{
    static const struct option options[] = {
        {"cuda", required_argument, NULL, 'c'},
        {"gpu", required_argument, NULL, 'g'},
        {"optional", required_argument, NULL, 'o'},
        {"json", no_argument, NULL, 'j'},
        {0},
    };
    for (int option; (option = cli_next_option(argc, argv, "", options)) != -1;) {
        *json |= option == 'j';
        if (option == 'o')
            read_optional(audit, optarg);
        if ((option == 'c' && !cli_parse_version("--cuda", optarg, &audit->gate)) ||
            (option == 'g' && !read_gpu(audit, optarg)))
            return false;
    }
    return optind < argc || !isatty(STDIN_FILENO) ||
           !cli_fail(CLI_USAGE, "name a program, a library, an object file or device code");
}

static bool read_text(struct audit *audit, const char *name, struct cudli_view file)
{
    if (cudli_code_kind_of(file) == CUDL_CODE_PTX)
        return audit_read_image(audit, name, file);
    struct cudli_bytes text = {0};
    bool fine = cudli_text_add(&text, file) ||
                !cli_fail(CLI_USAGE, "%s is not text, ELF, PE, an archive or device code", name);
    audit->out_of_memory |= text.failed;
    if (fine && text.data)
        fine = audit_read_listing(audit, name, text.data);
    cudli_bytes_free(&text);
    return fine;
}

static bool read_input(struct audit *audit, const char *path)
{
    struct cudli_bytes contents;
    if (!cli_read_file(path, &contents))
        return false;
    struct cudli_view file = cudli_bytes_view(&contents);
    bool fine =
        (audit_is_binary(file) ? audit_read_binary : read_text)(audit, cli_input_name(path), file);
    cudli_bytes_free(&contents);
    return fine;
}

static void add_gpu_need(struct audit *audit)
{
    int since = cudli_architecture_since(audit->gpu);
    audit_add_need(
        audit, (struct need){
                   .kind = NEED_GPU,
                   .name = audit_format(audit, "an sm_%d GPU", audit->gpu),
                   .without_cudl.version = since,
                   .with_cudl.version = since > CUDLI_OLDEST_DRIVER ? since : CUDLI_OLDEST_DRIVER,
                   .missing = audit->gate && since > audit->gate,
               });
}

static int conclude(struct audit *audit, bool json)
{
    audit_add_runtime_needs(audit);
    audit_add_call_needs(audit);
    if (audit->gpu && !audit_saw_nothing(audit))
        add_gpu_need(audit);
    if (audit->out_of_memory)
        return cli_fail(CLI_NO, "the host is out of memory");
    (json ? audit_print_json : audit_print_text)(audit);
    /* A gate that passed on no input would also pass when the command before it had failed. */
    if (audit->gate && (audit_saw_nothing(audit) || audit->notes & NOTE_UNMARKED_DROPIN))
        return cli_fail(CLI_USAGE, "--cuda has no driver symbol to check");
    return audit_passes(audit) ? CLI_FINE : CLI_NO;
}

static int run(int argc, char **argv)
{
    struct audit audit = {0};
    bool json = false;
    bool fine = read_options(argc, argv, &audit, &json);
    if (fine && optind == argc)
        fine = read_input(&audit, "-");
    for (int i = optind; fine && i < argc; i++)
        fine = read_input(&audit, argv[i]);
    int status = fine ? conclude(&audit, json) : CLI_USAGE;
    audit_free(&audit);
    return status;
}

const struct cli_command cli_audit = {
    .name = "audit",
    .summary = "Find the oldest driver that a program needs",
    .help =
        "Usage: cudl audit [OPTION]... [FILE]...\n"
        "\n"
        "Reports the oldest driver that the files need, without cudl and with it, and why. It\n"
        "checks their driver calls, their runtime library and their device code, and needs no\n"
        "driver. A FILE is a program, a library, an object, an archive, a fatbin, a cubin or PTX,\n"
        "or a listing from nm, objdump, readelf or dumpbin. With no FILE it reads standard input.\n"
        "\n"
        "Options:\n"
        "  --cuda VERSION   Exit 1 if, even with cudl, the files would fail on this driver\n"
        "  --gpu NAME       Check device code for this GPU, such as sm_86 or A100 (default: each\n"
        "                   GPU that the code was built for)\n"
        "  --optional NAME  A call that the program can do without; may be repeated\n"
        "  --json           Print {ok, with_lcuda, with_cudl, bridged, carried, missing, "
        "optional,\n"
        "                   unknown, calls, uses_runtime, runtime_calls, runtimes, device_code, "
        "notes}\n"
        "\n"
        "Example:\n"
        "  cudl audit app libkernels.so --cuda 11.4 --gpu sm_75\n",
    .run = run,
};
