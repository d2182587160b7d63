/* Modules and their functions, and the checks of a launch. */
#ifndef SIM_CODE_H
#define SIM_CODE_H

#include "image.h"
#include "stream/work.h"

#include <cudl/occupancy.h>

/* What a module has made of one of its image's symbols. */
struct sim_module_symbol {
    struct sim_function *function; /* of a kernel */
    cudl_device_ptr address;       /* of a variable */
};

struct sim_module {
    struct sim_object object;
    const struct sim_image *image;
    struct sim_image own_image;        /* what `image` points to, unless a library owns that */
    struct sim_library *library;       /* the library that the module was loaded for, or NULL */
    struct sim_module_symbol *symbols; /* in the order of the image's symbols */
};

/* A kernel's code, as it is compiled for one device. */
struct sim_code {
    const struct sim_image *image;
    const struct cudli_symbol *symbol;
    cudl_device device;
};

/* The attributes that the program has set for a CUfunction, or for a CUkernel on one device. */
struct sim_settings {
    int values[32];                       /* indexed by CUfunction_attribute */
    uint32_t is_set;                      /* a bit for each of `values` */
    int cache_config;                     /* 0 for no preference */
    const struct sim_settings *inherited; /* a CUfunction falls back on those of its CUkernel */
};

struct sim_function {
    struct sim_object object;
    struct sim_module *module;
    struct sim_kernel *kernel; /* NULL unless the module is a library's */
    struct sim_code code;
    struct sim_settings settings;
};

/* The values that CUsharedMemoryMode and CUlaunchAttributePortableClusterMode have in common. */
enum {
    SIM_MODE_DEFAULT, /* the function's attributes decide */
    SIM_MODE_PORTABLE,
    SIM_MODE_NON_PORTABLE,
};

/* The launch attributes that change what a launch does or may do. All zeros is a plain launch. */
struct sim_launch_options {
    cudl_dim3 cluster;
    bool cooperative;
    bool in_graph; /* a node's cluster can be set later, so a kernel that needs one may lack it */
    bool prefers_cluster; /* a preferred cluster shape was given, which needs a plain one too */
    int cluster_mode;
    int shared_mode;
    cudl_event events[2]; /* the programmatic event and the launch completion event, or NULL */
};

/* modules.c */
/* Whether libraries wait to be loaded until a context needs them. See CUDA_MODULE_LOADING. */
bool sim_loads_lazily(void);
/* Allocates and initialises a variable. With a NULL `context` it must be a managed one. */
cudl_status sim_variable_new(struct sim_context *context, const struct cudli_symbol *symbol,
                             cudl_device_ptr *address);
void sim_variable_delete(cudl_device_ptr address);
/* Loads `image`, which stays the library's, into `context`. */
cudl_status sim_module_of_library(struct sim_library *library, const struct sim_image *image,
                                  struct sim_context *context, struct sim_module **module);
/* Returns NULL if the module has no kernel of that name. */
struct sim_function *sim_module_function(const struct sim_module *module, const char *name);

/* attributes.c. These check the attribute and its value as the driver does. */
cudl_status sim_settings_get(const struct sim_settings *settings, const struct sim_code *code,
                             int attribute, int *value);
cudl_status sim_settings_set(struct sim_settings *settings, const struct sim_code *code,
                             int attribute, int value);
cudl_status sim_settings_set_cache(struct sim_settings *settings, int config);

/* functions.c */
cudl_status sim_function_new(struct sim_module *module, const struct cudli_symbol *symbol,
                             struct sim_function **function);
/* Resolves a CUfunction, and nothing else. */
cudl_status sim_function_get(cudl_function handle, struct sim_function **function);
/* Also resolves a CUkernel that was cast to a CUfunction, as sim_kernel_function() does. */
cudl_status sim_function_or_kernel(cudl_function handle, struct sim_context *context,
                                   struct sim_function **function);
/* Returns 0 for an attribute that the release lacks. */
int sim_function_attribute(const struct sim_function *function, int attribute);
cudl_status sim_parameter_get(const struct cudli_symbol *kernel, size_t index, size_t *offset,
                              size_t *bytes);

/* kernels.c */
/* The function of a CUkernel in `context` or, if that is NULL, in the current context. */
cudl_status sim_kernel_function(const void *handle, struct sim_context *context,
                                struct sim_function **function);

/* occupancy.c */
int sim_blocks_per_sm(const struct sim_function *function, int block_size, size_t shared_bytes);
/* Checks `options->cluster`. If that is zero, sets it to the shape that the function requires. */
cudl_status sim_cluster_check(const struct sim_function *function, cudl_dim3 grid,
                              struct sim_launch_options *options);

/* launch.c */
/* Checks a launch, and fills `work` with it and with a copy of the kernel's arguments. */
cudl_status sim_kernel_prepare(const struct cudli_kernel_node_v1 *launch,
                               struct sim_launch_options options, struct sim_work *work);
/* Runs the body that a test gave to the kernel, if there is one. Returns any sticky error. */
cudl_status sim_kernel_run(const struct sim_work *work, const struct sim_stream *stream);
cudl_status sim_body_set(const char *name, cudl_sim_kernel_fn function, void *user);

/* launch_attributes.c */
/* Checks that the release knows the attribute and its value. */
cudl_status sim_launch_attribute_check(const struct cudli_launch_attribute *attribute);
/* Checks and reads the attributes of cuLaunchKernelEx. */
cudl_status sim_launch_attributes(const struct cudli_launch_config *config,
                                  struct sim_launch_options *options);

static inline uint64_t sim_volume(cudl_dim3 shape)
{
    return (uint64_t)shape.x * shape.y * shape.z;
}

static inline bool sim_same_shape(cudl_dim3 first, cudl_dim3 second)
{
    return first.x == second.x && first.y == second.y && first.z == second.z;
}

#endif
