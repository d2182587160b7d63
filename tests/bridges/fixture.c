#include "fixture.h"

#include "simulator.h"

#include <string.h>

static const char ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                          ".visible .entry put(.param .u64 out, .param .u32 value)\n{\n"
                          "  .reg .u32 word;\n  .reg .u64 place;\n"
                          "  ld.param.u32 word, [value];\n  ld.param.u64 place, [out];\n"
                          "  st.u32 [place], word;\n  ret;\n}\n";

const cudl_table *cu;
cudl_context context;
cudl_stream stream;
cudl_function put;
cudl_device_ptr cells;
cudl_graph graph;

void needs(size_t slot)
{
    if (!cudli_slot_available(slot))
        skip_because("no version of the call exists on this driver");
}

static cudl_status put_body(const cudl_sim_launch *launch, void *user)
{
    (void)user;
    void *out = launch->memory(*(cudl_device_ptr *)launch->arguments[0], 4);
    if (out)
        memcpy(out, launch->arguments[1], 4);
    return CUDL_SUCCESS;
}

int start_driver(void **state)
{
    (void)state;
    cudl_module module;
    assert_ok(cudl_table_get(sizeof *cu, &cu));
    if (simulator())
        assert_ok(simulator()->set_kernel("put", put_body, NULL));
    assert_ok(cu->Init(0));
    assert_ok(cu->CtxCreate_v4(&context, NULL, 0, 0));
    assert_ok(cu->StreamCreate(&stream, 0));
    assert_ok(cu->ModuleLoadData(&module, ptx));
    assert_ok(cu->ModuleGetFunction(&put, module, "put"));
    assert_ok(cu->MemAlloc_v2(&cells, 256));
    return 0;
}

int stop_driver(void **state)
{
    (void)state;
    return cu->CtxDestroy_v2(context);
}

int start_test(void **state)
{
    (void)state;
    return cu->MemsetD8_v2(cells, 0, 256) || cu->CtxSynchronize() || cu->GraphCreate(&graph, 0);
}

int end_test(void **state)
{
    (void)state;
    return cu->GraphDestroy(graph);
}

unsigned cell(size_t index)
{
    unsigned value = 0;
    assert_ok(cu->CtxSynchronize_v2(context));
    assert_ok(cu->MemcpyDtoH_v2(&value, cells + index * sizeof value, sizeof value));
    return value;
}

unsigned put_value;

struct cudli_kernel_node putting(unsigned value)
{
    static void *arguments[] = {&cells, &put_value};
    put_value = value;
    return (struct cudli_kernel_node){.launch = {put, {2, 3, 4}, {5, 6, 7}, 8, arguments, NULL}};
}

unsigned launched(cudl_graph_exec exec)
{
    assert_ok(cu->GraphLaunch(exec, stream));
    return cell(0);
}
