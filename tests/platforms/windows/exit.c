/* Exits while a thread holds the locks of a target and of the simulator, then calls both. */
#include "../../sim/fixture.h"

#include "target/state.h"

#include <sched.h>
#include <stdio.h>

int at_exit_of_dll(void (*handler)(void));

static cudl_target *target;
static atomic_bool holding;

static cudl_status never_return(const cudl_sim_launch *launch, void *user)
{
    (void)launch;
    (void)user;
    holding = true;
    while (holding)
        sched_yield();
    return CUDL_SUCCESS;
}

static void *hold_the_locks(void *unused)
{
    cudli_lock(&target->lock);
    cu->StreamSynchronize(stream);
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
    print("version", cu->DriverGetVersion(&version));
    print("driver", cu->MemAlloc_v2(&address, 4));
    print("stats", cudl_target_get_stats(target, &stats));
    print("allocate", cudl_target_allocate(target, 4, NULL, &address));
    print("destroy", cudl_target_destroy(target));
    puts(cudl_last_error());
    fflush(stdout);
}

int main(void)
{
    pthread_t thread;
    if (set_up(NULL) || cudl_target_create(NULL, &target) ||
        sim->set_kernel("scale", never_return, NULL) || launch_scale(stream, 0, 1) ||
        pthread_create(&thread, NULL, hold_the_locks, NULL))
        return 1;
    while (!holding)
        sched_yield();
    return at_exit_of_dll(call_at_exit);
}
