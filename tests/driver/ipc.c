/* This process exports, and a child that was forked before the driver started imports. */
#include "fixture.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct offer {
    cudl_ipc_memory_handle memory;
    cudl_ipc_event_handle event;
};

static int channel[2];
static pid_t child;

static void import_and_add(void)
{
    struct offer offer;
    cudl_event event;
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    close(channel[1]);
    assert_int_equal(read(channel[0], &offer, sizeof offer), sizeof offer);
    set_up_all(NULL);
    assert_ok(cudl_ipc_open_memory(&offer.memory, &given.words));
    assert_ok(cudl_ipc_open_event(&offer.event, &event));
    assert_ok(cudl_stream_wait_event(NULL, event));
    cudl_launch_config config = adding(2);
    assert_ok(cudl_launch(&config, NULL));
    assert_int_equal(word_at(given.words), 42);
    assert_ok(cudl_event_destroy(event));
    assert_ok(cudl_ipc_close_memory(given.words));
}

TEST(another_process_waits_for_an_event_and_changes_the_memory)
{
    struct offer offer;
    cudl_event event;
    int status;
    assert_ok(cudl_event_create(CUDL_EVENT_INTERPROCESS, &event));
    assert_ok(cudl_ipc_export_memory(given.words, &offer.memory));
    assert_ok(cudl_ipc_export_event(event, &offer.event));
    assert_ok(cudl_memory_fill_async(given.words, 40, 4, WORDS, given.stream));
    assert_ok(cudl_event_record(event, given.stream));
    assert_int_equal(write(channel[1], &offer, sizeof offer), sizeof offer);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_int_equal(word_at(given.words + 4), 42);
    assert_ok(cudl_event_destroy(event));
}

TEST(a_process_cannot_open_its_own_memory)
{
    cudl_ipc_memory_handle handle;
    cudl_device_ptr address;
    assert_ok(cudl_ipc_export_memory(given.words, &handle));
    assert_refused(cudl_ipc_open_memory(&handle, &address), CUDL_ERROR_INVALID_CONTEXT,
                   "another live process");
    assert_int_equal(address, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(another_process_waits_for_an_event_and_changes_the_memory),
        CASE(a_process_cannot_open_its_own_memory),
    };
    if (pipe(channel) != 0)
        return 1;
    child = fork();
    if (child == 0) {
        import_and_add();
        return 0;
    }
    return RUN(tests);
}
