/*
 * The functions that the exports call, by source file. Each takes its export's arguments, and
 * loader/registry/open_cudart_exports.tsv says which export that is. The export has already started
 * the driver or made a context current, and records a failure as the last error.
 *
 * A copy or fill with `async` is queued on `stream`. Without it the call is synchronous, and
 * `stream` is the caller's default stream: NULL, or the per-thread one.
 */
#ifndef CUDLI_CUDART_CALLS_H
#define CUDLI_CUDART_CALLS_H

#include "state.h"

#pragma GCC visibility push(hidden)

/* ---- start.c */

cudaError_t cudli_rt_runtime_version(int *version);
cudaError_t cudli_rt_driver_version(int *version);
cudaError_t cudli_rt_entry_point(const char *name, void **address, unsigned version,
                                 unsigned long long flags, int *found, cudl_stream default_stream);
cudaError_t cudli_rt_nothing(void);
cudaError_t cudli_rt_undeclared(void);

/* ---- errors.c */

cudaError_t cudli_rt_peek_last_error(void);
cudaError_t cudli_rt_get_last_error(void);
const char *cudli_rt_error_name(cudaError_t code);
const char *cudli_rt_error_text(cudaError_t code);

/* ---- majors.c */

cudaError_t cudli_rt_refuse_other_major(const char *call);
/* Fails if any registered device code was compiled for the other major version. */
cudaError_t cudli_rt_check_major(const char *call);

/* ---- devices.c */

cudaError_t cudli_rt_device_count(int *count);
cudaError_t cudli_rt_get_device(int *device);
cudaError_t cudli_rt_set_device(int device);
cudaError_t cudli_rt_set_valid_devices(const int *devices, int count);
cudaError_t cudli_rt_set_device_flags(unsigned flags);
cudaError_t cudli_rt_get_device_flags(unsigned *flags);
cudaError_t cudli_rt_init_device(int device, unsigned device_flags, unsigned flags);
cudaError_t cudli_rt_reset_device(void);
cudaError_t cudli_rt_enable_peer(int peer, unsigned flags);
cudaError_t cudli_rt_disable_peer(int peer);

/* ---- properties.c */

cudaError_t cudli_rt_properties(void *properties, int device);
cudaError_t cudli_rt_properties_v1(void *properties, int device);
cudaError_t cudli_rt_choose_device(int *device, const void *wanted);

/* ---- registration.c */

void **cudli_rt_register_image(void *wrapper);
void cudli_rt_register_kernel(void **image, const void *host, const char *name);
void cudli_rt_register_variable(void **image, const void *host, const char *name);
void cudli_rt_register_managed(void **image, void **host_pointer, const char *name);
void cudli_rt_unregister_image(void **image);

/* ---- loading.c */

char cudli_rt_init_image(void **handle);
void cudli_rt_finish_image(void **image);

/* ---- libraries.c */

cudaError_t cudli_rt_load_library(cudl_library *library, const void *code, int *options,
                                  void **values, unsigned count, int *library_options,
                                  void **library_values, unsigned library_count);
cudaError_t cudli_rt_load_library_file(cudl_library *library, const char *path, int *options,
                                       void **values, unsigned count, int *library_options,
                                       void **library_values, unsigned library_count);
cudaError_t cudli_rt_unload_library(cudl_library library);
cudaError_t cudli_rt_library_kernel(cudaKernel_t *kernel, cudl_library library, const char *name);
cudaError_t cudli_rt_library_variable(void **pointer, size_t *size, cudl_library library,
                                      const char *name);
cudaError_t cudli_rt_library_managed(void **pointer, size_t *size, cudl_library library,
                                     const char *name);

/* ---- functions.c */

cudaError_t cudli_rt_get_function(cudl_function *function, const void *kernel);
cudaError_t cudli_rt_kernel_handle(cudaKernel_t *handle, const void *kernel);
cudaError_t cudli_rt_get_kernel(cudaKernel_t *handle, const void *kernel);
cudaError_t cudli_rt_function_attributes(struct cudaFuncAttributes *out, const void *kernel);
cudaError_t cudli_rt_function_name(const char **name, const void *kernel);
cudaError_t cudli_rt_function_parameter(const void *kernel, size_t index, size_t *offset,
                                        size_t *size);
cudaError_t cudli_rt_set_function_attribute(const void *kernel, int attribute, int value);
cudaError_t cudli_rt_set_kernel_attribute(cudaKernel_t kernel, int attribute, int value,
                                          int device);
cudaError_t cudli_rt_set_function_cache(const void *kernel, int config);
cudaError_t cudli_rt_set_function_banks(const void *kernel, int config);
cudaError_t cudli_rt_active_blocks(int *blocks, const void *kernel, int block_size,
                                   size_t shared_bytes, unsigned flags);
cudaError_t cudli_rt_available_shared_memory(size_t *bytes, const void *kernel, int blocks,
                                             int block_size);
cudaError_t cudli_rt_symbol_address(void **address, const void *symbol);
cudaError_t cudli_rt_symbol_size(size_t *size, const void *symbol);
/*
 * The device address of `bytes` at `offset` in a variable, for a copy of this `kind`. `host_kind`
 * is the one direction in which that copy may involve the host.
 */
cudaError_t cudli_rt_symbol_range(const void *symbol, size_t offset, size_t bytes, int kind,
                                  int host_kind, void **address);

/* ---- launch.c */

unsigned cudli_rt_push_configuration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream);
cudaError_t cudli_rt_pop_configuration(dim3 *grid, dim3 *block, size_t *shared_bytes, void *stream);
cudaError_t cudli_rt_launch(const void *kernel, dim3 grid, dim3 block, void **arguments,
                            size_t shared_bytes, cudaStream_t stream);
cudaError_t cudli_rt_launch_cooperative(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream);
cudaError_t cudli_rt_launch_with_attributes(const cudaLaunchConfig_t *given, const void *kernel,
                                            void **arguments, cudaStream_t default_stream);
cudaError_t cudli_rt_active_clusters(int *count, const void *kernel,
                                     const cudaLaunchConfig_t *given);
cudaError_t cudli_rt_largest_cluster(int *size, const void *kernel,
                                     const cudaLaunchConfig_t *given);
cudaError_t cudli_rt_launch_on_devices(const struct cudaLaunchParams *given, unsigned count,
                                       unsigned flags);

/* ---- memory.c */

cudaError_t cudli_rt_allocate(void **pointer, size_t bytes);
cudaError_t cudli_rt_allocate_managed(void **pointer, size_t bytes, unsigned flags);
cudaError_t cudli_rt_allocate_host(void **pointer, size_t bytes, unsigned flags);
cudaError_t cudli_rt_allocate_pitched(void **pointer, size_t *pitch, size_t width, size_t height);
cudaError_t cudli_rt_allocate_3d(struct cudaPitchedPtr *block, struct cudaExtent extent);
cudaError_t cudli_rt_free(void *pointer);
cudaError_t cudli_rt_free_host(void *pointer);
cudaError_t cudli_rt_pointer_attributes(struct cudaPointerAttributes *out, const void *pointer);

/* ---- fills.c */

cudaError_t cudli_rt_fill(void *to, int value, size_t bytes, cudaStream_t stream, bool async);
cudaError_t cudli_rt_fill_2d(void *to, size_t pitch, int value, size_t width, size_t height,
                             cudaStream_t stream, bool async);
cudaError_t cudli_rt_fill_3d(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                             cudaStream_t stream, bool async);

/* ---- copies.c */

cudaError_t cudli_rt_copy(void *to, const void *from, size_t bytes, int kind, cudaStream_t stream,
                          bool async);
cudaError_t cudli_rt_copy_peer(void *to, int to_device, const void *from, int from_device,
                               size_t bytes, cudaStream_t stream, bool async);
cudaError_t cudli_rt_copy_to_symbol(const void *symbol, const void *from, size_t bytes,
                                    size_t offset, int kind, cudaStream_t stream, bool async);
cudaError_t cudli_rt_copy_from_symbol(void *to, const void *symbol, size_t bytes, size_t offset,
                                      int kind, cudaStream_t stream, bool async);

/* ---- copies_2d.c */

cudaError_t cudli_rt_copy_2d(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                             size_t width, size_t height, int kind, cudaStream_t stream,
                             bool async);
cudaError_t cudli_rt_copy_2d_to_array(cudl_array to, size_t x, size_t y, const void *from,
                                      size_t pitch, size_t width, size_t height, int kind,
                                      cudaStream_t stream, bool async);
cudaError_t cudli_rt_copy_2d_from_array(void *to, size_t pitch, cudl_array from, size_t x, size_t y,
                                        size_t width, size_t height, int kind, cudaStream_t stream,
                                        bool async);
cudaError_t cudli_rt_copy_2d_between_arrays(cudl_array to, size_t to_x, size_t to_y,
                                            cudl_array from, size_t from_x, size_t from_y,
                                            size_t width, size_t height, int kind,
                                            cudaStream_t stream);
cudaError_t cudli_rt_copy_to_array(cudl_array to, size_t x, size_t y, const void *from,
                                   size_t bytes, int kind, cudaStream_t stream, bool async);
cudaError_t cudli_rt_copy_from_array(void *to, cudl_array from, size_t x, size_t y, size_t bytes,
                                     int kind, cudaStream_t stream, bool async);
cudaError_t cudli_rt_copy_between_arrays(cudl_array to, size_t to_x, size_t to_y, cudl_array from,
                                         size_t from_x, size_t from_y, size_t bytes, int kind,
                                         cudaStream_t stream);

/* ---- copies_3d.c */

cudaError_t cudli_rt_copy_3d(const struct cudaMemcpy3DParms *given, cudaStream_t stream,
                             bool async);
cudaError_t cudli_rt_copy_3d_peer(const struct cudaMemcpy3DPeerParms *given, cudaStream_t stream,
                                  bool async);

/* ---- formats.c */

struct cudaChannelFormatDesc cudli_rt_channels(int x, int y, int z, int w, int kind);

/* ---- arrays.c */

cudaError_t cudli_rt_allocate_array_3d(cudl_array *array,
                                       const struct cudaChannelFormatDesc *format,
                                       struct cudaExtent extent, unsigned flags);
cudaError_t cudli_rt_allocate_array(cudl_array *array, const struct cudaChannelFormatDesc *format,
                                    size_t width, size_t height, unsigned flags);
cudaError_t cudli_rt_allocate_mipmap(cudl_mipmapped_array *mipmap,
                                     const struct cudaChannelFormatDesc *format,
                                     struct cudaExtent extent, unsigned levels, unsigned flags);
cudaError_t cudli_rt_free_array(cudl_array array);
cudaError_t cudli_rt_free_mipmap(cudl_mipmapped_array mipmap);
cudaError_t cudli_rt_array_info(struct cudaChannelFormatDesc *format, struct cudaExtent *extent,
                                unsigned *flags, cudl_array array);
cudaError_t cudli_rt_array_channels(struct cudaChannelFormatDesc *format, cudl_array array);
cudaError_t cudli_rt_linear_texture_width(size_t *width, const struct cudaChannelFormatDesc *given,
                                          int device);

/* ---- textures.c */

cudaError_t cudli_rt_create_texture(cudaTextureObject_t *texture,
                                    const struct cudaResourceDesc *given_resource,
                                    const struct cudaTextureDesc *given_sampler,
                                    const struct cudaResourceViewDesc *given_view);
cudaError_t cudli_rt_texture_resource(struct cudaResourceDesc *out, cudaTextureObject_t texture);
cudaError_t cudli_rt_texture_sampler(struct cudaTextureDesc *out, cudaTextureObject_t texture);
cudaError_t cudli_rt_texture_view(struct cudaResourceViewDesc *out, cudaTextureObject_t texture);
cudaError_t cudli_rt_create_surface(cudaSurfaceObject_t *surface,
                                    const struct cudaResourceDesc *given);
cudaError_t cudli_rt_surface_resource(struct cudaResourceDesc *out, cudaSurfaceObject_t surface);

/* ---- graphs.c */

cudaError_t cudli_rt_add_kernel_node(cudl_graph_node *node, cudl_graph graph,
                                     const cudl_graph_node *after, size_t count,
                                     const struct cudaKernelNodeParams *given);
cudaError_t cudli_rt_set_kernel_node(cudl_graph_exec exec, cudl_graph_node node,
                                     const struct cudaKernelNodeParams *given, bool in_exec);
cudaError_t cudli_rt_get_kernel_node(cudl_graph_node node, struct cudaKernelNodeParams *out);
cudaError_t cudli_rt_add_copy_node(cudl_graph_node *node, cudl_graph graph,
                                   const cudl_graph_node *after, size_t count,
                                   const struct cudaMemcpy3DParms *given);
cudaError_t cudli_rt_set_copy_node(cudl_graph_exec exec, cudl_graph_node node,
                                   const struct cudaMemcpy3DParms *given, bool in_exec);
cudaError_t cudli_rt_get_copy_node(cudl_graph_node node, struct cudaMemcpy3DParms *out);
cudaError_t cudli_rt_add_copy_node_1d(cudl_graph_node *node, cudl_graph graph,
                                      const cudl_graph_node *after, size_t count, void *to,
                                      const void *from, size_t bytes, int kind);
cudaError_t cudli_rt_set_copy_node_1d(cudl_graph_exec exec, cudl_graph_node node, void *to,
                                      const void *from, size_t bytes, int kind, bool in_exec);
cudaError_t cudli_rt_add_copy_node_to_symbol(cudl_graph_node *node, cudl_graph graph,
                                             const cudl_graph_node *after, size_t count,
                                             const void *symbol, const void *from, size_t bytes,
                                             size_t offset, int kind);
cudaError_t cudli_rt_add_copy_node_from_symbol(cudl_graph_node *node, cudl_graph graph,
                                               const cudl_graph_node *after, size_t count, void *to,
                                               const void *symbol, size_t bytes, size_t offset,
                                               int kind);
cudaError_t cudli_rt_set_copy_node_to_symbol(cudl_graph_exec exec, cudl_graph_node node,
                                             const void *symbol, const void *from, size_t bytes,
                                             size_t offset, int kind, bool in_exec);
cudaError_t cudli_rt_set_copy_node_from_symbol(cudl_graph_exec exec, cudl_graph_node node, void *to,
                                               const void *symbol, size_t bytes, size_t offset,
                                               int kind, bool in_exec);
cudaError_t cudli_rt_add_node(cudl_graph_node *node, cudl_graph graph, const cudl_graph_node *after,
                              const void *edges, size_t count, struct cudaGraphNodeParams *given);
cudaError_t cudli_rt_set_node(cudl_graph_exec exec, cudl_graph_node node,
                              const struct cudaGraphNodeParams *given, bool in_exec);
cudaError_t cudli_rt_print_graph(cudl_graph graph, const char *path, unsigned flags);

/* ---- external.c */

cudaError_t cudli_rt_import_memory(cudl_external_memory *memory,
                                   const struct cudaExternalMemoryHandleDesc *given);
cudaError_t cudli_rt_map_external_buffer(void **pointer, cudl_external_memory memory,
                                         const struct cudaExternalMemoryBufferDesc *given);
cudaError_t cudli_rt_map_external_mipmap(cudl_mipmapped_array *mipmap, cudl_external_memory memory,
                                         const struct cudaExternalMemoryMipmappedArrayDesc *given);
cudaError_t cudli_rt_import_semaphore(cudl_external_semaphore *semaphore,
                                      const struct cudaExternalSemaphoreHandleDesc *given);
cudaError_t cudli_rt_signal_semaphores_v1(const cudl_external_semaphore *semaphores,
                                          const struct cudaExternalSemaphoreSignalParams_v1 *given,
                                          unsigned count, cudaStream_t stream);
cudaError_t cudli_rt_wait_semaphores_v1(const cudl_external_semaphore *semaphores,
                                        const struct cudaExternalSemaphoreWaitParams_v1 *given,
                                        unsigned count, cudaStream_t stream);

/* ---- graphics.c */

cudaError_t cudli_rt_set_interop_device(int device);
cudaError_t cudli_rt_gl_devices(unsigned *count, int *devices, unsigned capacity, int list);
cudaError_t cudli_rt_map_gl_buffer(void **pointer, unsigned buffer, cudaStream_t stream,
                                   bool async);
cudaError_t cudli_rt_present_egl_frame(cudl_egl_connection *connection, cudaEglFrame given,
                                       cudaStream_t *stream);
cudaError_t cudli_rt_return_egl_frame(cudl_egl_connection *connection, cudaEglFrame *out,
                                      cudaStream_t *stream);
cudaError_t cudli_rt_mapped_egl_frame(cudaEglFrame *out, cudl_graphics_resource resource,
                                      unsigned index, unsigned level);

#pragma GCC visibility pop

#endif
