/*
 * Holds a call's arguments to the driver's CUDA version, after any cap. A value that is too new is
 * dropped if it is only a hint, and is otherwise refused with a message that names it.
 *
 * guards.tsv says which check runs in front of which call. Every check accepts NULL pointers and
 * leaves them to the driver, as it does with values that no known release has.
 */
#ifndef CUDLI_BRIDGES_CHECKS_H
#define CUDLI_BRIDGES_CHECKS_H

#include "bridges.h"
#include "values.h"

/* Lets cudli_value_lacked() answer for most values with one comparison. Runs once, in the load. */
void cudli_index_values(int version);

/* cudli_value_too_new() for the loaded driver. */
const struct cudli_value *cudli_value_lacked(enum cudli_value_kind kind, uint64_t value);

/*
 * Fails with "NAME needs CUDA X.Y". The status is the one that an older driver returns for the
 * value, or CUDL_ERROR_NOT_SUPPORTED if such a driver would accept the value in silence.
 */
__attribute__((cold)) cudl_status cudli_refuse_value(const struct cudli_value *value);

/* Turns the failure of a check into a bridge's refusal: CUDL_ERROR_NOT_SUPPORTED, same message. */
cudl_status cudli_as_refusal(cudl_status status);

/* Refuses `value` if the driver lacks it, even if it is a hint. */
cudl_status cudli_require_value(enum cudli_value_kind kind, uint64_t value);

/* cudli_require_value() for `count` ints, `stride` bytes apart. */
cudl_status cudli_require_values(enum cudli_value_kind kind, const void *first, size_t count,
                                 size_t stride);

/*
 * Decides on one attribute of a launch, a stream or a kernel node. On success, `keep` tells whether
 * the driver has the attribute. If not, the caller leaves the attribute out.
 */
cudl_status cudli_vet_launch_attribute(int id, const void *value, bool *keep);

/* A guard can copy this many JIT options. In a longer list it cannot drop a hint, so refuses it. */
enum {
    CUDLI_MOST_JIT_OPTIONS = 128
};

/*
 * Room on a guard's stack for a copy of an argument without its hints. A check that takes `scratch`
 * may point the argument at that copy, and never writes to the program's own memory.
 */
union cudli_scratch {
    struct {
        int options[CUDLI_MOST_JIT_OPTIONS];
        void *values[CUDLI_MOST_JIT_OPTIONS];
    } jit;
    struct cudli_node node;
    struct {
        struct cudli_launch_config config;
        struct cudli_launch_attribute attributes[32];
    } launch;
};

/* check_options.c */
cudl_status cudli_check_jit_options(unsigned *count, void **options, void ***values,
                                    union cudli_scratch *scratch);
cudl_status cudli_check_link_input(int type, unsigned *count, void **options, void ***values,
                                   union cudli_scratch *scratch);

/* check_launches.c */
cudl_status cudli_check_launch(const void **config, union cudli_scratch *scratch);
cudl_status cudli_check_cluster_query(cudl_function *function, const void **config,
                                      union cudli_scratch *scratch);
cudl_status cudli_check_stream_attribute(int id);

/* If `function` is a library kernel, replaces it with its function and returns true. */
bool cudli_check_library_kernel(cudl_function *function);

/* check_structs.c */
cudl_status cudli_check_sm_groups(const struct cudli_sm_group *groups, unsigned count);
cudl_status cudli_check_graphics_capture(const int *const *params);
cudl_status cudli_check_operations(const struct cudli_memory_op *list, unsigned count);
cudl_status cudli_check_locations(const cudl_memory_location *locations, size_t count);
cudl_status cudli_check_access(const struct cudli_access *list, size_t count);
cudl_status cudli_check_allocation(const struct cudli_allocation_properties *properties);
cudl_status cudli_check_granularity(const struct cudli_allocation_properties *properties);
cudl_status cudli_check_pool(const struct cudli_pool_properties *properties);
cudl_status cudli_check_multicast(const struct cudli_multicast_properties *properties);
cudl_status cudli_check_decompressions(const struct cudli_decompression *list, size_t count);
cudl_status cudli_check_array_2d(const struct cudli_array2d *array);
cudl_status cudli_check_array_3d(const struct cudli_array3d *array);
cudl_status cudli_check_external_array(const struct cudli_external_array *external);
cudl_status cudli_check_texture(const struct cudli_resource *resource,
                                const struct cudli_sampler *sampler);
cudl_status cudli_check_tensor(int type, int swizzle);
cudl_status cudli_check_dot_flags(unsigned *flags);
cudl_status cudli_check_allocation_node(const struct cudli_allocation_node *node);
cudl_status cudli_check_operations_node(const struct cudli_operations_node *node);
cudl_status cudli_check_node(void **params, union cudli_scratch *scratch);
cudl_status cudli_check_coredump(int setting, const void *value, const size_t *size);
cudl_status cudli_check_checkpoint(void *const *custom_storage);
cudl_status cudli_check_restore(const struct cudli_restore_arguments *arguments);

#endif
