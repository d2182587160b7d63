/* What involves a second process: IPC, fork() and exit. */
#include "fixture.h"

#include "child.h"

#include <sys/wait.h>

struct handles {
    cudl_ipc_memory_handle memory;
    cudl_ipc_event_handle event;
};

static const char *program;

/* The other process: after the event, it appends a digit to the first cell. */
static int guest(void)
{
    struct handles handles;
    cudl_event event;
    cudl_device_ptr again;
    set_up(NULL);
    expect(fread(&handles, sizeof handles, 1, stdin), 1);
    assert_ok(
        cu->IpcOpenMemHandle_v2(&cells, handles.memory, CUDL_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    expect_ok(
        cu->IpcOpenMemHandle_v2(&again, handles.memory, CUDL_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    expect(again == cells, true);
    expect_ok(cu->IpcCloseMemHandle(again));
    expect(cu->IpcOpenMemHandle(&again, handles.memory, CUDL_IPC_MEM_LAZY_ENABLE_PEER_ACCESS),
           CUDL_ERROR_ALREADY_MAPPED);
    assert_ok(cu->IpcOpenEventHandle(&event, handles.event));
    expect_ok(cu->StreamWaitEvent(stream, event, 0));
    expect_ok(launch_scale(stream, 0, 2));
    expect(cell(0), 12);
    expect_ok(cu->IpcCloseMemHandle(cells));
    return tear_down(NULL);
}

static void need_exec(void)
{
    const char *traits = getenv("CUDL_TEST_TRAITS");
    if (traits && strstr(traits, "qemu"))
        skip_because("qemu-user does not follow a program through exec()");
}

static int run_guest(const struct handles *handles)
{
    int ends[2];
    int status = -1;
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[0], STDIN_FILENO);
        execl(program, program, "guest", (char *)NULL);
        _exit(1);
    }
    expect(write(ends[1], handles, sizeof *handles), sizeof *handles);
    waitpid(child, &status, 0);
    close(ends[0]);
    close(ends[1]);
    return status;
}

TEST(memory_and_events_reach_another_process)
{
    need_exec();
    struct handles handles = {0};
    cudl_event event;
    cudl_device_ptr address;
    expect(cu->IpcOpenMemHandle_v2(&address, handles.memory, 1), CUDL_ERROR_INVALID_VALUE);
    expect(cu->IpcOpenEventHandle(&event, handles.event), CUDL_ERROR_MAP_FAILED);
    assert_ok(cu->EventCreate(&event, 0));
    expect(cu->IpcGetEventHandle(&handles.event, event), CUDL_ERROR_INVALID_HANDLE);
    expect(cu->IpcGetMemHandle(&handles.memory, (uintptr_t)&address), CUDL_ERROR_INVALID_VALUE);
    expect(cu->IpcCloseMemHandle(cells), CUDL_ERROR_INVALID_VALUE);
    assert_ok(cu->EventCreate(&event, CUDL_EVENT_INTERPROCESS | CUDL_EVENT_DISABLE_TIMING));
    assert_ok(cu->IpcGetMemHandle(&handles.memory, cells));
    assert_ok(cu->IpcGetEventHandle(&handles.event, event));
    expect(cu->IpcOpenMemHandle_v2(&address, handles.memory, 1), CUDL_ERROR_INVALID_CONTEXT);
    expect_ok(launch_scale(stream, 0, 1));
    expect_ok(cu->EventRecord(event, stream));
    expect(run_guest(&handles), 0);
    expect(cell(0), 12);
}

static void use_after_fork(void)
{
    int number;
    cudl_device_ptr address;
    assert_ok(cu->DriverGetVersion(&number));
    assert_status(cu->DeviceGetCount(&number), CUDL_ERROR_NOT_INITIALIZED);
    assert_status(cu->MemAlloc_v2(&address, 4), CUDL_ERROR_NOT_INITIALIZED);
}

TEST(a_forked_child_has_no_driver)
{
    close_gate(stream);
    run_in_child(use_after_fork);
}

static void use_at_exit(void)
{
    int count;
    _exit(cu->DeviceGetCount(&count));
}

TEST(calls_after_the_exit_handlers_say_so)
{
    need_exec();
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        execl(program, program, "exit", (char *)NULL);
        _exit(1);
    }
    waitpid(child, &status, 0);
    expect(WEXITSTATUS(status), CUDL_ERROR_DEINITIALIZED);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        CASE(memory_and_events_reach_another_process),
        CASE(a_forked_child_has_no_driver),
        CASE(calls_after_the_exit_handlers_say_so),
    };
    program = argv[0];
    if (argc > 1 && strcmp(argv[1], "exit") == 0)
        return atexit(use_at_exit) || set_up(NULL);
    return argc > 1 ? guest() : cmocka_run_group_tests(tests, NULL, NULL);
}
