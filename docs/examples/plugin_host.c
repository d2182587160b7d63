/* A host that owns the driver and the context, and lends both to a plugin: plugin_host PLUGIN */
#include <cudl/cudl.h>

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

typedef cudl_status plugin_fill_fn(const cudl_table *cu, cudl_context context,
                                   cudl_device_ptr word);

static plugin_fill_fn *find_entry(void *plugin)
{
    void *address = dlsym(plugin, "plugin_fill");
    plugin_fill_fn *entry;
    memcpy(&entry, &address, sizeof entry);
    return entry;
}

int main(int argc, char **argv)
{
    void *plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    plugin_fill_fn *fill = plugin ? find_entry(plugin) : NULL;
    if (!fill) {
        fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "Usage: plugin_host PLUGIN");
        return 2;
    }

    cudl_diagnosis diagnosis = {.size = sizeof diagnosis};
    const cudl_table *cu;
    if (cudl_diagnose(&diagnosis) || diagnosis.problem || cudl_table_get(sizeof *cu, &cu)) {
        fprintf(stderr, "%s %s\n", diagnosis.cause, diagnosis.advice);
        return 1;
    }

    cudl_context context;
    cudl_device_ptr word;
    unsigned value = 0;
    if (cu->DevicePrimaryCtxRetain(&context, 0) != CUDL_SUCCESS)
        return 1;
    bool failed = cu->CtxSetCurrent(context) || cu->MemAlloc_v2(&word, sizeof value) ||
                  fill(cu, context, word) || dlclose(plugin) ||
                  cu->MemcpyDtoH_v2(&value, word, sizeof value) || cu->MemFree_v2(word);
    cu->DevicePrimaryCtxRelease_v2(0);
    printf("The plugin wrote %u.\n", value);
    return failed || value != 42;
}
