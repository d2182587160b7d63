/* NULL gives an error or, where something is destroyed, a success. It never gives a crash. */
#include "fixture.h"

#define assert_needs_more(call) assert_invalid(call, "NULL")

TEST(device_and_context_calls_refuse_null)
{
    assert_needs_more(cudl_device_count(NULL));
    assert_needs_more(cudl_device_get_name(0, 1, NULL));
    assert_needs_more(cudl_device_get_uuid(0, NULL));
    assert_needs_more(cudl_device_get_attribute(0, 0, NULL));
    assert_needs_more(cudl_device_get_properties(0, NULL));
    assert_needs_more(cudl_device_get_features(0, NULL));
    assert_needs_more(cudl_device_choose(NULL, NULL));
    assert_needs_more(cudl_device_find_by_pci(NULL, NULL));
    assert_needs_more(cudl_device_can_access_peer(0, 0, NULL));
    assert_needs_more(cudl_device_get_peer_attribute(0, 0, 0, NULL));
    assert_needs_more(cudl_context_create(0, 0, NULL));
    assert_needs_more(cudl_context_retain_primary(0, NULL));
    assert_needs_more(cudl_context_get_current(NULL));
    assert_needs_more(cudl_context_push(NULL));
    assert_needs_more(cudl_context_get_device(NULL, NULL));
    assert_needs_more(cudl_context_get_flags(NULL, NULL));
    assert_needs_more(cudl_context_get_limit(NULL, 0, NULL));
    assert_needs_more(cudl_context_get_cache_preference(NULL, NULL));
    assert_needs_more(cudl_context_get_bank_size(NULL, NULL));
    assert_needs_more(cudl_context_enable_peer(NULL, NULL));
    assert_needs_more(cudl_context_disable_peer(NULL, NULL));
}

TEST(memory_calls_refuse_null)
{
    assert_needs_more(cudl_memory_upload(given.words, NULL, 1));
    assert_needs_more(cudl_memory_upload_async(given.words, NULL, 1, NULL));
    assert_needs_more(cudl_memory_download(NULL, given.words, 1));
    assert_needs_more(cudl_memory_download_async(NULL, given.words, 1, NULL));
    assert_needs_more(cudl_memory_copy(0, given.words, 1));
    assert_needs_more(cudl_memory_copy_async(given.words, 0, 1, NULL));
    assert_invalid(cudl_memory_fill(0, 0, 1, 1), "at 0");
    assert_needs_more(cudl_memory_allocate(0, NULL));
    assert_needs_more(cudl_memory_allocate_pitched(0, 0, NULL, NULL));
    assert_needs_more(cudl_memory_allocate_managed(0, 0, NULL));
    assert_needs_more(cudl_host_allocate(0, 0, NULL));
    assert_needs_more(cudl_host_register(NULL, 0, 0));
    assert_needs_more(cudl_host_get_device_address(NULL, NULL));
    assert_needs_more(cudl_memory_describe(0, NULL));
    assert_needs_more(cudl_memory_get_range_attribute(0, 0, 0, 1, NULL));
    assert_needs_more(cudl_memory_copy_region(NULL));
    assert_needs_more(cudl_memory_copy_region_async(NULL, NULL));
    assert_needs_more(cudl_memory_fill_region(NULL));
    assert_needs_more(cudl_memory_fill_region_async(NULL, NULL));
    assert_needs_more(cudl_memory_allocate_async(0, NULL, NULL, NULL));
    assert_needs_more(cudl_memory_pool_create(0, NULL, NULL));
    assert_needs_more(cudl_memory_pool_get_default(0, NULL));
    assert_needs_more(cudl_memory_pool_get_current(0, NULL));
    assert_needs_more(cudl_memory_pool_set_current(0, NULL));
    assert_needs_more(cudl_memory_pool_trim(NULL, 0));
    assert_needs_more(cudl_memory_pool_get_attribute(NULL, 0, NULL));
    assert_needs_more(cudl_memory_pool_set_attribute(NULL, 0, 0));
    assert_needs_more(cudl_memory_pool_get_access(NULL, 0, NULL));
    assert_needs_more(cudl_memory_pool_set_access(NULL, 0, 0));
    assert_needs_more(cudl_physical_allocate(0, 0, NULL));
    assert_needs_more(cudl_virtual_reserve(0, 0, 0, NULL));
    assert_needs_more(cudl_virtual_get_access(0, 0, NULL));
}

TEST(stream_and_module_calls_refuse_null)
{
    assert_needs_more(cudl_stream_create(0, 0, NULL));
    assert_needs_more(cudl_stream_query(NULL, NULL));
    assert_needs_more(cudl_stream_get_flags(NULL, NULL));
    assert_needs_more(cudl_stream_get_priority(NULL, NULL));
    assert_needs_more(cudl_stream_get_context(NULL, NULL));
    assert_needs_more(cudl_stream_wait_event(NULL, NULL));
    assert_needs_more(cudl_stream_add_host_function(NULL, NULL, NULL));
    assert_needs_more(cudl_stream_add_callback(NULL, NULL, NULL));
    assert_needs_more(cudl_event_create(0, NULL));
    assert_needs_more(cudl_event_record(NULL, NULL));
    assert_needs_more(cudl_event_query(NULL, NULL));
    assert_needs_more(cudl_event_synchronize(NULL));
    assert_needs_more(cudl_event_get_elapsed(NULL, NULL, NULL));
    assert_needs_more(cudl_ipc_export_memory(0, NULL));
    assert_needs_more(cudl_ipc_open_memory(NULL, NULL));
    assert_needs_more(cudl_ipc_export_event(NULL, NULL));
    assert_needs_more(cudl_ipc_open_event(NULL, NULL));
    assert_needs_more(cudl_module_load(NULL, 0, NULL, NULL, NULL));
    assert_needs_more(cudl_module_load_file(NULL, NULL, NULL, NULL));
    assert_needs_more(cudl_module_get_function(NULL, NULL, NULL));
    assert_needs_more(cudl_module_get_global(NULL, NULL, NULL, NULL));
    assert_needs_more(cudl_function_get_attribute(NULL, 0, NULL));
    assert_needs_more(cudl_function_set_attribute(NULL, 0, 0));
    assert_needs_more(cudl_function_set_cache_preference(NULL, 0));
    assert_needs_more(cudl_function_set_bank_size(NULL, 0));
    assert_needs_more(cudl_linker_create(NULL, NULL));
    assert_needs_more(cudl_linker_add(NULL, 0, NULL, 0, NULL));
    assert_needs_more(cudl_linker_add_file(NULL, 0, NULL));
    assert_needs_more(cudl_linker_link(NULL, NULL, NULL, NULL));
    assert_needs_more(cudl_launch(NULL, NULL));
    assert_needs_more(cudl_launch_check(NULL));
    assert_needs_more(cudl_launch_pack(NULL, 0, 0, 1, NULL, NULL));
}

TEST(graph_calls_refuse_null)
{
    assert_needs_more(cudl_graph_create(NULL));
    assert_needs_more(cudl_graph_clone(NULL, NULL));
    assert_needs_more(cudl_graph_find_in_clone(NULL, NULL, NULL));
    assert_needs_more(cudl_graph_get_nodes(NULL, 1, NULL, NULL));
    assert_needs_more(cudl_graph_get_roots(NULL, 1, NULL, NULL));
    assert_needs_more(cudl_graph_get_edges(NULL, 1, NULL, NULL, NULL));
    assert_needs_more(cudl_graph_add_edge(NULL, NULL, NULL));
    assert_needs_more(cudl_graph_remove_edge(NULL, NULL, NULL));
    assert_needs_more(cudl_graph_instantiate(NULL, 0, NULL));
    assert_needs_more(cudl_graph_exec_launch(NULL, NULL));
    assert_needs_more(cudl_graph_exec_upload(NULL, NULL));
    assert_needs_more(cudl_graph_exec_update(NULL, NULL, NULL));
    assert_needs_more(cudl_graph_add_kernel(NULL, NULL, 1, NULL, NULL));
    assert_needs_more(cudl_graph_add_copy(NULL, NULL, 1, NULL, NULL));
    assert_needs_more(cudl_graph_add_fill(NULL, NULL, 1, NULL, NULL));
    assert_needs_more(cudl_graph_add_host_function(NULL, NULL, 1, NULL, NULL, NULL));
    assert_needs_more(cudl_graph_add_child(NULL, NULL, 1, NULL, NULL));
    assert_needs_more(cudl_graph_add_empty(NULL, NULL, 1, NULL));
    assert_needs_more(cudl_graph_add_event_record(NULL, NULL, 1, NULL, NULL));
    assert_needs_more(cudl_graph_add_event_wait(NULL, NULL, 1, NULL, NULL));
    assert_needs_more(cudl_graph_node_get_type(NULL, NULL));
    assert_needs_more(cudl_graph_node_get_dependencies(NULL, 1, NULL, NULL));
    assert_needs_more(cudl_graph_node_get_dependents(NULL, 1, NULL, NULL));
    assert_needs_more(cudl_graph_node_get_kernel(NULL, NULL));
    assert_needs_more(cudl_graph_node_set_kernel(NULL, NULL));
    assert_needs_more(cudl_graph_node_get_copy(NULL, NULL));
    assert_needs_more(cudl_graph_node_set_copy(NULL, NULL));
    assert_needs_more(cudl_graph_node_get_fill(NULL, NULL));
    assert_needs_more(cudl_graph_node_set_fill(NULL, NULL));
    assert_needs_more(cudl_graph_node_get_host_function(NULL, NULL, NULL));
    assert_needs_more(cudl_graph_node_set_host_function(NULL, NULL, NULL));
    assert_needs_more(cudl_graph_node_get_child(NULL, NULL));
    assert_needs_more(cudl_graph_exec_set_kernel(NULL, NULL, NULL));
    assert_needs_more(cudl_graph_exec_set_copy(NULL, NULL, NULL));
    assert_needs_more(cudl_graph_exec_set_fill(NULL, NULL, NULL));
    assert_needs_more(cudl_graph_exec_set_host_function(NULL, NULL, NULL, NULL));
    assert_needs_more(cudl_capture_end(NULL, NULL));
    assert_needs_more(cudl_capture_set_dependencies(NULL, NULL, 1));
}

TEST(texture_calls_refuse_null)
{
    assert_needs_more(cudl_array_create(NULL, NULL));
    assert_needs_more(cudl_array_get_shape(NULL, NULL));
    assert_needs_more(cudl_mipmap_create(NULL, 0, NULL));
    assert_needs_more(cudl_mipmap_get_level(NULL, 0, NULL));
    assert_needs_more(cudl_texture_create(NULL, NULL));
    assert_needs_more(cudl_texture_get_config(0, NULL));
    assert_needs_more(cudl_surface_create(NULL, NULL));
    assert_needs_more(cudl_surface_get_array(0, NULL));
}

TEST(destroying_null_succeeds)
{
    assert_ok(cudl_context_destroy(NULL));
    assert_ok(cudl_memory_free(0));
    assert_ok(cudl_host_free(NULL));
    assert_ok(cudl_host_unregister(NULL));
    assert_ok(cudl_memory_free_async(0, NULL));
    assert_ok(cudl_memory_pool_destroy(NULL));
    assert_ok(cudl_physical_release(0));
    assert_ok(cudl_virtual_free(0, 0));
    assert_ok(cudl_stream_destroy(NULL));
    assert_ok(cudl_event_destroy(NULL));
    assert_ok(cudl_ipc_close_memory(0));
    assert_ok(cudl_module_unload(NULL));
    assert_ok(cudl_graph_destroy(NULL));
    assert_ok(cudl_graph_exec_destroy(NULL));
    assert_ok(cudl_graph_node_destroy(NULL));
    assert_ok(cudl_array_destroy(NULL));
    assert_ok(cudl_mipmap_destroy(NULL));
    assert_ok(cudl_texture_destroy(0));
    assert_ok(cudl_surface_destroy(0));
    cudl_linker_destroy(NULL);
    cudl_jit_log_destroy(NULL);
    assert_string_equal(cudl_jit_log_get_info(NULL), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(device_and_context_calls_refuse_null),
        CASE(memory_calls_refuse_null),
        CASE(stream_and_module_calls_refuse_null),
        CASE(graph_calls_refuse_null),
        CASE(texture_calls_refuse_null),
        CASE(destroying_null_succeeds),
    };
    return RUN(tests);
}
