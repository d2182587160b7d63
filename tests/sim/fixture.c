#include "fixture.h"

#include <stdatomic.h>
#include <time.h>

const cudl_table *cu;
const cudl_sim *sim;
cudl_context context;
cudl_stream stream;
cudl_module module;
cudl_function scale;
cudl_device_ptr cells;

static int wrong_answers;
static atomic_bool gate_is_open;

const char scale_ptx[] = ".version 7.0\n.target sm_52\n.address_size 64\n"
                         ".visible .global .align 4 .u32 table[3] = {7, 0x10, -1};\n"
                         ".visible .entry scale(.param .u64 cell, .param .u32 term)\n"
                         "{\n"
                         "  .reg .b32 %r<3>; .reg .b64 %p;\n"
                         "  ld.param.u64 %p, [cell]; ld.param.u32 %r0, [term];\n"
                         "  ld.global.u32 %r1, [%p]; mad.lo.u32 %r2, %r1, 10, %r0;\n"
                         "  st.global.u32 [%p], %r2; ret;\n"
                         "}\n";

static cudl_status scale_body(const cudl_sim_launch *launch, void *user)
{
    (void)user;
    unsigned *target = launch->memory(*(cudl_device_ptr *)launch->arguments[0], sizeof *target);
    if (target)
        *target = *target * 10 + *(unsigned *)launch->arguments[1];
    return CUDL_SUCCESS;
}

void note_answer(long long value, long long wanted, const char *text, const char *file, int line)
{
    if (value == wanted)
        return;
    print_error("%s:%d: %s gave %lld, not %lld\n", file, line, text, value, wanted);
    wrong_answers++;
}

/* cudl's own table would bridge, drop or refuse some of what these tests must ask the driver. */
static const cudl_table *driver_exports(void)
{
    static cudl_table table;
    cudl_driver_info driver = {.size = sizeof driver};
    if (table.size)
        return &table;
    assert_ok(cudl_driver_get_info(&driver));
    void *library = cudli_library_open_loaded(driver.path);
    for (size_t slot = 0; slot < cudl_symbol_count(); slot++) {
        cudl_symbol_info info = {.size = sizeof info};
        assert_ok(cudl_symbol_get(slot, &info));
        void *address = cudli_library_resolve(info.symbol, library);
        memcpy((char *)&table + sizeof table.size + slot * sizeof address, &address,
               sizeof address);
    }
    cudli_library_close(library);
    table.size = sizeof table;
    return &table;
}

int set_up(void **state)
{
    (void)state;
    wrong_answers = 0;
    cu = driver_exports();
    sim = simulator();
    if (sim)
        assert_ok(sim->set_kernel("scale", scale_body, NULL));
    assert_ok(cu->Init(0));
    if (!context)
        assert_ok(cu->CtxCreate_v2(&context, 0, 0));
    assert_ok(cu->StreamCreate(&stream, 0));
    assert_ok(cu->ModuleLoadData(&module, scale_ptx));
    assert_ok(cu->ModuleGetFunction(&scale, module, "scale"));
    assert_ok(cu->MemAlloc_v2(&cells, CELL_COUNT * sizeof(unsigned)));
    assert_ok(cu->MemsetD32_v2(cells, 0, CELL_COUNT));
    assert_ok(cu->CtxSynchronize());
    return 0;
}

int tear_down(void **state)
{
    (void)state;
    open_gate();
    if (sim) {
        sim->clear_failures();
        sim->set_progress(CUDL_SIM_RUN);
    }
    expect_ok(cu->CtxDestroy_v2(context));
    context = NULL;
    if (sim)
        expect(sim->count(CUDL_SIM_OBJECTS) + sim->count(CUDL_SIM_DEVICE_BYTES), 0);
    return wrong_answers;
}

int tear_down_lightly(void **state)
{
    if (sim)
        return tear_down(state);
    expect_ok(cu->CtxSynchronize());
    return wrong_answers;
}

cudl_status launch_scale(cudl_stream on, unsigned index, unsigned term)
{
    cudl_device_ptr address = cells + index * sizeof term;
    return cu->LaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, on, (void *[]){&address, &term}, NULL);
}

int function_attribute(cudl_function function, int attribute)
{
    int value = -99;
    expect_ok(cu->FuncGetAttribute(&value, attribute, function));
    return value;
}

unsigned cell(unsigned index)
{
    unsigned value = 0;
    expect_ok(cu->CtxSynchronize());
    expect_ok(cu->MemcpyDtoH_v2(&value, cells + index * sizeof value, sizeof value));
    return value;
}

/* It gives up after ten seconds, so that a call which blocks by mistake does not hang the test. */
static void wait_at_gate(void *user)
{
    (void)user;
    for (int i = 0; i < 10000 && !gate_is_open; i++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL); /* MinGW rounds less down to 0 */
}

void close_gate(cudl_stream on)
{
    gate_is_open = false;
    expect_ok(cu->LaunchHostFunc(on, wait_at_gate, NULL));
}

void open_gate(void)
{
    gate_is_open = true;
}
