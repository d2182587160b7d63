/* For script tests: link_files TOOLKIT ARCH FLAGS OUTPUT INPUT... An INPUT such as -x is an
 * argument. */
#include "base/paths.h"

#include <cudl/compile.h>

#include <stdlib.h>

enum {
    MOST_INPUTS = 8
};

static bool write_image(const cudl_compilation *compilation, const char *path)
{
    cudl_compilation_info info = {.size = sizeof info};
    FILE *file = cudli_file_open(path, "w");
    if (!file)
        return false;
    cudl_compilation_get_info(compilation, &info);
    fwrite(info.image, 1, info.image_bytes, file);
    puts(info.compiler);
    return fclose(file) == 0;
}

int main(int argc, char **argv)
{
    if (argc < 6 || argc > 5 + MOST_INPUTS)
        return 2;
    const char *arguments[MOST_INPUTS];
    cudl_compile_options options = {
        .size = sizeof options,
        .toolkit = argv[1][0] ? argv[1] : NULL,
        .arch = argv[2],
        .flags = strtoull(argv[3], NULL, 10),
        .output = strstr(argv[4], ".ptx") ? CUDL_CODE_PTX : CUDL_CODE_CUBIN,
        .arguments = arguments,
    };
    cudl_compile_input inputs[MOST_INPUTS];
    size_t count = 0;
    for (int i = 5; i < argc; i++) {
        char *bytes;
        size_t size;
        if (argv[i][0] == '-')
            arguments[options.argument_count++] = argv[i];
        else if (cudli_file_read(argv[i], CUDL_COMPILE_INPUT_LIMIT, &bytes, &size) == 0)
            inputs[count++] = (cudl_compile_input){
                .size = sizeof *inputs, .code = bytes, .code_bytes = size, .name = argv[i]};
    }
    cudl_compilation *linked;
    bool done = cudl_compile_link(inputs, count, &options, &linked) == CUDL_SUCCESS;
    fprintf(stderr, "%s%s", cudl_compilation_get_log(linked), cudl_last_error());
    done = done && write_image(linked, argv[4]);
    cudl_compilation_destroy(linked);
    for (size_t i = 0; i < count; i++)
        free((void *)inputs[i].code);
    return !done;
}
