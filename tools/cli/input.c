/* Reads what users type in options and save in files. */
#include "command.h"

#include "base/paths.h"
#include "base/settings.h"
#include "base/text.h"

#include <cudl/architecture.h>
#include <errno.h>

#include <stdlib.h>
#include <string.h>

static const char blanks[] = " \t\r\n";

static bool wrong(const char *option, const char *text, const char *wanted)
{
    cli_fail(CLI_USAGE, "%s takes %s, not \"%s\"", option, wanted, text);
    return false;
}

static bool too_large(const char *option, const char *text, uint64_t most)
{
    cli_fail(CLI_USAGE, "%s takes at most %llu, not \"%s\"", option, (unsigned long long)most,
             text);
    return false;
}

bool cli_parse_number(const char *option, const char *text, uint64_t most, uint64_t *number)
{
    const char *rest;
    bool overflow;
    if (!cudli_digits_parse(text, &rest, number, &overflow) || rest[strspn(rest, blanks)])
        return wrong(option, text, "a whole number that is not negative");
    return (!overflow && *number <= most) || too_large(option, text, most);
}

bool cli_parse_size(const char *option, const char *text, uint64_t most, uint64_t *bytes)
{
    enum cudli_size_reading reading = cudli_size_parse(text, bytes);
    if (reading == CUDLI_SIZE_MALFORMED)
        return wrong(option, text, "a size such as 16384, 16K or 16KiB");
    if (reading == CUDLI_SIZE_ROUNDED)
        return wrong(option, text, "a whole number of bytes");
    return (reading == CUDLI_SIZE_EXACT && *bytes <= most) || too_large(option, text, most);
}

bool cli_parse_gpu(const char *option, const char *text, int *architecture)
{
    cudl_architecture gpu = {.size = sizeof gpu};
    if (cudl_architecture_parse(text, &gpu) != CUDL_SUCCESS)
        return wrong(option, text, "a GPU such as sm_86");
    *architecture = gpu.major * 10 + gpu.minor;
    return true;
}

bool cli_parse_version(const char *option, const char *text, int *version)
{
    *version = cudli_release_parse(text);
    return *version >= CUDLI_OLDEST_DRIVER ||
           wrong(option, text, "a CUDA version from 11.0 on, such as 11.4");
}

bool cli_read_file(const char *path, struct cudli_bytes *contents)
{
    /* NVIDIA's largest libraries exceed 1 GiB. A stream gets less, since it may never end. */
    struct cudli_file_info file = {0};
    bool piped = strcmp(path, "-") == 0;
    bool regular = !piped && cudli_file_info(path, &file) == 0 && file.kind == CUDLI_FILE_REGULAR;
    size_t limit_gib = regular ? 8 : 1;
    size_t limit = limit_gib << 30;
    *contents = (struct cudli_bytes){0};
    int error = file.size > limit ? EFBIG
                : piped ? cudli_stream_read(stdin, limit, &contents->data, &contents->size)
                        : cudli_file_read(path, limit, &contents->data, &contents->size);
    if (error == EFBIG)
        cli_fail(CLI_USAGE, "%s is larger than %zu GiB", cli_input_name(path), limit_gib);
    else if (error)
        cli_fail(CLI_USAGE, "cannot read %s: %s", cli_input_name(path), strerror(error));
    return !error;
}

const char *cli_input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

char *cli_read_text(const char *path)
{
    struct cudli_bytes raw;
    struct cudli_bytes text = {0};
    if (!cli_read_file(path, &raw))
        return NULL;
    bool is_text = cudli_text_add(&text, cudli_bytes_view(&raw));
    cudli_bytes_free(&raw);
    if (is_text && cudli_bytes_extend(&text, 0))
        return text.data;
    cli_fail(CLI_USAGE, is_text ? "%s does not fit in memory" : "%s is not text",
             cli_input_name(path));
    cudli_bytes_free(&text);
    return NULL;
}
