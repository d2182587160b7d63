/* Reading and changing nodes and executable graphs. */
#include "fixture.h"

/* Sets word 0 to 10, adds 1 to every word, copies word 0 to word 1, and counts a call. */
struct chain {
    cudl_graph graph;
    cudl_graph_node fill, add, copy, call;
    int calls[2];
};

static cudl_fill_region filling(uint32_t value)
{
    return (cudl_fill_region){.size = sizeof(cudl_fill_region),
                              .address = given.words,
                              .value = value,
                              .element_size = 4,
                              .width = 1};
}

static cudl_copy_region copying_to(size_t word)
{
    return (cudl_copy_region){.size = sizeof(cudl_copy_region),
                              .width_bytes = 4,
                              .to_address = given.words + 4 * word,
                              .from_address = given.words};
}

static void build(struct chain *chain)
{
    cudl_fill_region fill = filling(10);
    cudl_launch_config config = adding(1);
    cudl_copy_region copy = copying_to(1);
    *chain = (struct chain){0};
    assert_ok(cudl_graph_create(&chain->graph));
    assert_ok(cudl_graph_add_fill(chain->graph, NULL, 0, &fill, &chain->fill));
    assert_ok(cudl_graph_add_kernel(chain->graph, &chain->fill, 1, &config, &chain->add));
    assert_ok(cudl_graph_add_copy(chain->graph, &chain->add, 1, &copy, &chain->copy));
    assert_ok(cudl_graph_add_host_function(chain->graph, &chain->copy, 1, count_call,
                                           &chain->calls[0], &chain->call));
}

static void change_nodes(struct chain *chain)
{
    cudl_fill_region fill = filling(20);
    cudl_launch_config config = adding(3);
    cudl_copy_region copy = copying_to(2);
    assert_ok(cudl_graph_node_set_fill(chain->fill, &fill));
    assert_ok(cudl_graph_node_set_kernel(chain->add, &config));
    assert_ok(cudl_graph_node_set_copy(chain->copy, &copy));
    assert_ok(cudl_graph_node_set_host_function(chain->call, count_call, &chain->calls[1]));
}

static void assert_runs_changed(struct chain *chain, cudl_graph_exec exec)
{
    assert_ok(cudl_graph_exec_launch(exec, given.stream));
    assert_int_equal(word_at(given.words + 4), 3);
    assert_int_equal(word_at(given.words + 8), 23);
    assert_true(chain->calls[0] == 0 && chain->calls[1] == 1);
    assert_ok(cudl_graph_exec_destroy(exec));
    assert_ok(cudl_graph_destroy(chain->graph));
}

TEST(nodes_give_back_their_parameters)
{
    struct chain chain;
    build(&chain);
    cudl_fill_region fill = {.size = sizeof fill};
    assert_ok(cudl_graph_node_get_fill(chain.fill, &fill));
    assert_true(fill.address == given.words && fill.value == 10 && fill.element_size == 4 &&
                fill.width == 1);
    cudl_launch_config config = {.size = sizeof config};
    assert_ok(cudl_graph_node_get_kernel(chain.add, &config));
    assert_true(config.function == kernel("add") && config.block.x == 64 && !config.flags &&
                !config.cluster.x);
    assert_int_equal(*(uint32_t *)config.arguments[1], 1);
    cudl_copy_region copy = {.size = sizeof copy};
    assert_ok(cudl_graph_node_get_copy(chain.copy, &copy));
    assert_true(copy.to_address == given.words + 4 && copy.width_bytes == 4 && !copy.to_host);
    cudl_host_fn function;
    void *user;
    assert_ok(cudl_graph_node_get_host_function(chain.call, &function, &user));
    assert_true(function == count_call && user == chain.calls);

    assert_ok(cudl_graph_node_set_fill(chain.fill, &fill));
    assert_ok(cudl_graph_node_set_kernel(chain.add, &config));
    assert_ok(cudl_graph_node_set_copy(chain.copy, &copy));
    assert_invalid(cudl_graph_node_get_fill(chain.add, &fill), "cudl_graph_node_type 0");
    assert_ok(cudl_graph_destroy(chain.graph));
}

TEST(a_node_keeps_its_cooperative_flag)
{
    cudl_graph graph;
    cudl_graph_node node;
    cudl_launch_config config = adding(1);
    config.flags = CUDL_LAUNCH_COOPERATIVE;
    assert_ok(cudl_graph_create(&graph));
    assert_ok(cudl_graph_add_kernel(graph, NULL, 0, &config, &node));
    config.flags = 0;
    assert_ok(cudl_graph_node_set_kernel(node, &config));
    assert_ok(cudl_graph_node_get_kernel(node, &config));
    assert_int_equal(config.flags, CUDL_LAUNCH_COOPERATIVE);
    assert_ok(cudl_graph_destroy(graph));
}

TEST(an_executable_graph_changes_node_by_node)
{
    struct chain chain;
    cudl_graph_exec exec;
    build(&chain);
    assert_ok(cudl_graph_instantiate(chain.graph, 0, &exec));
    cudl_fill_region fill = filling(20);
    cudl_launch_config config = adding(3);
    cudl_copy_region copy = copying_to(2);
    assert_ok(cudl_graph_exec_set_fill(exec, chain.fill, &fill));
    assert_ok(cudl_graph_exec_set_kernel(exec, chain.add, &config));
    assert_ok(cudl_graph_exec_set_copy(exec, chain.copy, &copy));
    assert_ok(cudl_graph_exec_set_host_function(exec, chain.call, count_call, &chain.calls[1]));
    assert_runs_changed(&chain, exec);
}

TEST(an_executable_graph_is_updated_whole)
{
    struct chain chain;
    cudl_graph_exec exec;
    cudl_graph_update_info info = {.size = sizeof info};
    build(&chain);
    assert_ok(cudl_graph_instantiate(chain.graph, 0, &exec));
    change_nodes(&chain);
    assert_ok(cudl_graph_exec_update(exec, chain.graph, &info));
    assert_int_equal(info.outcome, CUDL_GRAPH_EXEC_UPDATE_SUCCESS);
    assert_runs_changed(&chain, exec);
}

TEST(an_update_to_another_shape_is_explained_and_changes_nothing)
{
    struct chain chain;
    cudl_graph_exec exec;
    cudl_graph_update_info info = {.size = sizeof info};
    build(&chain);
    change_nodes(&chain);
    assert_ok(cudl_graph_instantiate(chain.graph, 0, &exec));
    assert_ok(cudl_graph_node_destroy(chain.call));
    assert_refused(cudl_graph_exec_update(exec, chain.graph, &info),
                   CUDL_ERROR_GRAPH_EXEC_UPDATE_FAILURE, "instantiate the graph instead");
    assert_int_not_equal(info.outcome, CUDL_GRAPH_EXEC_UPDATE_SUCCESS);
    if (driver_version() >= 12000)
        assert_int_equal(info.outcome, CUDL_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
    assert_runs_changed(&chain, exec);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(nodes_give_back_their_parameters),
        CASE(a_node_keeps_its_cooperative_flag),
        CASE(an_executable_graph_changes_node_by_node),
        CASE(an_executable_graph_is_updated_whole),
        CASE(an_update_to_another_shape_is_explained_and_changes_nothing),
    };
    return RUN(tests);
}
