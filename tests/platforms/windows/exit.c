/* Exits while a thread holds the locks of a target and of the simulator, then calls both. */
#include "base/library.h"
#include "target/state.h"

#include <cudl/sim.h>

#include <sched.h>
#include <stdio.h>

int at_exit_of_dll(void (*handler)(void));

static const char ptx[] =
    ".version 7.0\n.target sm_52\n.address_size 64\n.visible .entry spin() { ret; }";

static cudl_target *target;
static cudl_kernel *kernel;
static atomic_bool holding;

/* A body runs under the simulator's lock. */
static cudl_status never_return(const cudl_sim_launch *launch, void *user)
{
    (void)launch;
    (void)user;
    cudli_lock(&target->timeline.lock);
    holding = true;
    while (holding)
        sched_yield();
    return CUDL_SUCCESS;
}

static void *hold_the_locks(void *unused)
{
    cudl_kernel_ndrange(kernel, &(cudl_ndrange){.size = sizeof(cudl_ndrange), .extent = {1}}, NULL,
                        0, NULL);
    return unused;
}

static void print(const char *call, cudl_status status)
{
    printf("%s %s\n", call, cudl_status_name(status));
    fflush(stdout);
}

static void call_at_exit(void)
{
    cudl_target_stats stats = {.size = sizeof stats};
    cudl_device_ptr address;
    int version;
    print("version", cudli_table()->DriverGetVersion(&version));
    print("driver", cudli_table()->MemAlloc_v2(&address, 4));
    print("stats", cudl_target_get_stats(target, &stats));
    print("allocate", cudl_target_allocate(target, 4, NULL, &address));
    print("destroy", cudl_target_destroy(target));
    puts(cudl_last_error());
    fflush(stdout);
}

int main(void)
{
    pthread_t thread;
    cudl_program *program;
    if (cudl_target_create(NULL, &target) ||
        cudl_program_create(target, CUDL_CODE_PTX, ptx, 0, NULL, &program) ||
        cudl_program_get_kernel(program, "spin", &kernel))
        return 1;
    cudl_sim_control_fn control = (cudl_sim_control_fn)cudli_entry_from_address(
        cudli_library_resolve("cudl_sim_control", cudli_library_open_loaded("nvcuda.dll")));
    if (control()->set_kernel("spin", never_return, NULL) ||
        pthread_create(&thread, NULL, hold_the_locks, NULL))
        return 1;
    while (!holding)
        sched_yield();
    return at_exit_of_dll(call_at_exit);
}
