/* Building, querying, cloning and capturing graphs. */
#include "fixture.h"

static cudl_graph new_graph(void)
{
    cudl_graph graph;
    assert_ok(cudl_graph_create(&graph));
    return graph;
}

static void run_and_destroy(cudl_graph graph, int times)
{
    cudl_graph_exec exec;
    assert_ok(cudl_graph_instantiate(graph, 0, &exec));
    assert_ok(cudl_graph_destroy(graph));
    for (int i = 0; i < times; i++)
        assert_ok(cudl_graph_exec_launch(exec, given.stream));
    assert_ok(cudl_stream_synchronize(given.stream));
    assert_ok(cudl_graph_exec_destroy(exec));
}

static size_t node_count(cudl_graph graph)
{
    size_t count;
    assert_ok(cudl_graph_get_nodes(graph, 0, NULL, &count));
    return count;
}

TEST(a_chain_of_every_kind_of_node_runs_in_order)
{
    cudl_graph graph = new_graph();
    cudl_graph child = new_graph();
    cudl_graph_node last;
    cudl_launch_config config = adding(2);
    cudl_fill_region fill = {.size = sizeof fill,
                             .address = given.words,
                             .value = 10,
                             .element_size = 4,
                             .width = WORDS};
    int result = 0;
    cudl_copy_region copy = {
        .size = sizeof copy, .width_bytes = 4, .to_host = &result, .from_address = given.words};
    assert_ok(cudl_graph_add_kernel(child, NULL, 0, &config, NULL));
    assert_ok(cudl_graph_add_fill(graph, NULL, 0, &fill, &last));
    assert_ok(cudl_graph_add_kernel(graph, &last, 1, &config, &last));
    assert_ok(cudl_graph_add_child(graph, &last, 1, child, &last));
    assert_ok(cudl_graph_destroy(child));
    assert_ok(cudl_graph_node_get_child(last, &child));
    assert_int_equal(node_count(child), 1);
    assert_ok(cudl_graph_add_empty(graph, &last, 1, &last));
    assert_ok(cudl_graph_add_copy(graph, &last, 1, &copy, &last));
    assert_ok(cudl_graph_add_host_function(graph, &last, 1, count_call, &result, NULL));
    run_and_destroy(graph, 1);
    assert_int_equal(result, 10 + 2 + 2 + 1);
}

TEST(nodes_and_edges_are_listed)
{
    cudl_graph graph = new_graph();
    cudl_graph_node nodes[3], from[4], to[4] = {0};
    size_t count;
    assert_ok(cudl_graph_add_empty(graph, NULL, 0, &nodes[0]));
    assert_ok(cudl_graph_add_empty(graph, NULL, 0, &nodes[1]));
    assert_ok(cudl_graph_add_empty(graph, nodes, 2, &nodes[2]));
    assert_ok(cudl_graph_get_nodes(graph, 1, to, &count));
    assert_true(count == 3 && to[0] && !to[1]);
    assert_ok(cudl_graph_node_get_dependencies(nodes[2], 4, from, &count));
    assert_int_equal(count, 2);

    assert_ok(cudl_graph_remove_edge(graph, nodes[0], nodes[2]));
    assert_ok(cudl_graph_get_edges(graph, 4, from, to, &count));
    assert_true(count == 1 && from[0] == nodes[1] && to[0] == nodes[2]);
    assert_ok(cudl_graph_add_edge(graph, nodes[0], nodes[1]));
    assert_ok(cudl_graph_get_roots(graph, 4, from, &count));
    assert_true(count == 1 && from[0] == nodes[0]);
    assert_ok(cudl_graph_node_get_dependents(nodes[0], 4, to, &count));
    assert_true(count == 1 && to[0] == nodes[1]);

    assert_ok(cudl_graph_node_destroy(nodes[1]));
    assert_ok(cudl_graph_get_edges(graph, 4, from, to, &count));
    assert_int_equal(count, 0);
    assert_ok(cudl_graph_destroy(graph));
}

TEST(a_cycle_cannot_be_instantiated)
{
    cudl_graph graph = new_graph();
    cudl_graph_node first, second;
    cudl_graph_exec exec;
    assert_ok(cudl_graph_add_empty(graph, NULL, 0, &first));
    assert_ok(cudl_graph_add_empty(graph, &first, 1, &second));
    assert_ok(cudl_graph_add_edge(graph, second, first));
    assert_invalid(cudl_graph_instantiate(graph, 0, &exec), "instantiate");
    assert_null(exec);
    assert_ok(cudl_graph_destroy(graph));
}

TEST(a_clone_changes_apart_from_its_original)
{
    cudl_graph graph = new_graph();
    cudl_graph clone;
    cudl_graph_node node, twin;
    cudl_graph_node_type type;
    cudl_launch_config config = adding(1);
    assert_ok(cudl_graph_add_kernel(graph, NULL, 0, &config, &node));
    assert_ok(cudl_graph_clone(graph, &clone));
    assert_ok(cudl_graph_find_in_clone(clone, node, &twin));
    assert_ok(cudl_graph_node_get_type(twin, &type));
    assert_int_equal(type, CUDL_GRAPH_NODE_TYPE_KERNEL);
    config = adding(100);
    assert_ok(cudl_graph_node_set_kernel(twin, &config));
    run_and_destroy(graph, 2);
    run_and_destroy(clone, 1);
    assert_int_equal(word_at(given.words), 102);
}

TEST(a_node_over_a_limit_is_explained_and_not_added)
{
    cudl_graph graph = new_graph();
    cudl_launch_config config = adding(1);
    config.block.x = 2000;
    assert_invalid(cudl_graph_add_kernel(graph, NULL, 0, &config, NULL), "block.x is 2000");
    assert_int_equal(node_count(graph), 0);
    assert_ok(cudl_graph_destroy(graph));
}

TEST(event_nodes_tie_a_graph_to_other_streams)
{
    skip_before(11010, "event nodes need CUDA 11.1");
    cudl_graph graph = new_graph();
    cudl_graph_node wait;
    cudl_graph_exec exec;
    cudl_event before, after;
    bool done;
    assert_ok(cudl_event_create(0, &before));
    assert_ok(cudl_event_create(0, &after));
    assert_ok(cudl_graph_add_event_wait(graph, NULL, 0, before, &wait));
    assert_ok(cudl_graph_add_event_record(graph, &wait, 1, after, NULL));
    assert_ok(cudl_graph_instantiate(graph, CUDL_GRAPH_INSTANTIATE_FLAG_UPLOAD, &exec));
    assert_ok(cudl_graph_exec_upload(exec, NULL));
    hold(given.stream);
    assert_ok(cudl_event_record(before, given.stream));
    assert_ok(cudl_graph_exec_launch(exec, NULL));
    assert_ok(cudl_event_query(after, &done));
    assert_false(done);
    let_go();
    assert_ok(cudl_event_synchronize(after));
    assert_ok(cudl_graph_exec_destroy(exec));
    assert_ok(cudl_graph_destroy(graph));
    assert_ok(cudl_event_destroy(before));
    assert_ok(cudl_event_destroy(after));
}

TEST(captured_work_runs_only_when_its_graph_does)
{
    cudl_launch_config config = adding(4);
    cudl_capture_status status;
    cudl_graph graph;
    uint64_t id;
    assert_ok(cudl_capture_begin(given.stream, CUDL_STREAM_CAPTURE_MODE_GLOBAL));
    assert_ok(cudl_launch(&config, given.stream));
    assert_ok(cudl_memory_fill_async(given.words + 4, 1, 4, 1, given.stream));
    assert_ok(cudl_capture_get_status(given.stream, &status, &id));
    assert_true(status == CUDL_STREAM_CAPTURE_STATUS_ACTIVE && id != 0);
    assert_ok(cudl_capture_end(given.stream, &graph));
    assert_ok(cudl_capture_get_status(given.stream, &status, &id));
    assert_true(status == CUDL_STREAM_CAPTURE_STATUS_NONE && id == 0);
    assert_int_equal(word_at(given.words), 0);
    run_and_destroy(graph, 3);
    assert_int_equal(word_at(given.words), 12);
    assert_int_equal(word_at(given.words + 4), 1);
}

TEST(a_node_can_be_spliced_into_a_capture)
{
    skip_before(11030, "a capture's graph needs CUDA 11.3");
    cudl_launch_config config = adding(4);
    cudl_graph graph;
    cudl_graph_node node;
    const cudl_graph_node *after;
    size_t count;
    assert_refused(cudl_capture_get_graph(given.stream, &graph, NULL, NULL),
                   CUDL_ERROR_ILLEGAL_STATE, "no active capture");
    assert_ok(cudl_capture_begin(given.stream, CUDL_STREAM_CAPTURE_MODE_RELAXED));
    assert_ok(cudl_memory_fill_async(given.words, 1, 4, 1, given.stream));
    assert_ok(cudl_capture_get_graph(given.stream, &graph, &after, &count));
    assert_int_equal(count, 1);
    assert_ok(cudl_graph_add_kernel(graph, after, count, &config, &node));
    assert_ok(cudl_capture_set_dependencies(given.stream, &node, 1));
    assert_ok(cudl_memory_copy_async(given.words + 4, given.words, 4, given.stream));
    assert_ok(cudl_capture_end(given.stream, &graph));
    run_and_destroy(graph, 1);
    assert_int_equal(word_at(given.words + 4), 5);
}

TEST(a_broken_capture_still_ends)
{
    cudl_capture_status status;
    cudl_graph graph;
    assert_ok(cudl_capture_begin(given.stream, CUDL_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    assert_status(cudl_stream_synchronize(given.stream), CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_ok(cudl_capture_get_status(given.stream, &status, NULL));
    assert_int_equal(status, CUDL_STREAM_CAPTURE_STATUS_INVALIDATED);
    assert_status(cudl_capture_end(given.stream, &graph), CUDL_ERROR_STREAM_CAPTURE_INVALIDATED);
    assert_null(graph);
    assert_ok(cudl_stream_synchronize(given.stream));
    assert_refused(cudl_capture_begin(NULL, CUDL_STREAM_CAPTURE_MODE_GLOBAL),
                   CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED, "create a stream");
}

TEST(a_relaxed_thread_may_allocate_during_a_capture)
{
    cudl_capture_mode mode;
    cudl_device_ptr address;
    cudl_graph graph;
    assert_ok(cudl_capture_begin(given.stream, CUDL_STREAM_CAPTURE_MODE_GLOBAL));
    assert_ok(cudl_capture_set_thread_mode(CUDL_STREAM_CAPTURE_MODE_RELAXED, &mode));
    assert_int_equal(mode, CUDL_STREAM_CAPTURE_MODE_GLOBAL);
    assert_ok(cudl_memory_allocate(64, &address));
    assert_ok(cudl_capture_set_thread_mode(mode, NULL));
    assert_ok(cudl_capture_end(given.stream, &graph));
    assert_ok(cudl_graph_destroy(graph));
    assert_ok(cudl_memory_free(address));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_chain_of_every_kind_of_node_runs_in_order),
        CASE(nodes_and_edges_are_listed),
        CASE(a_cycle_cannot_be_instantiated),
        CASE(a_clone_changes_apart_from_its_original),
        CASE(a_node_over_a_limit_is_explained_and_not_added),
        CASE(event_nodes_tie_a_graph_to_other_streams),
        CASE(captured_work_runs_only_when_its_graph_does),
        CASE(a_node_can_be_spliced_into_a_capture),
        CASE(a_broken_capture_still_ends),
        CASE(a_relaxed_thread_may_allocate_during_a_capture),
    };
    return RUN(tests);
}
