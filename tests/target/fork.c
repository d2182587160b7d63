/* A target in a forked child. */
#include "fixture.h"

#include <sys/wait.h>
#include <unistd.h>

static bool refused(cudl_status status)
{
    return status != CUDL_SUCCESS && strstr(cudl_last_error(), "fork");
}

TEST(a_child_is_refused_and_frees_nothing)
{
    static uint32_t word;
    cudl_buffer *buffer = tie(&word, 4);
    cudl_stream stream = lease();
    cudl_device_ptr block = allocate(256, stream);
    cudl_completion *completion;
    assert_ok(fill_buffer(fill_kernel, buffer, 1, 8, NULL, &completion));

    pid_t child = fork();
    if (child == 0) {
        uint64_t calls = sim ? sim->calls(NULL) : 0;
        cudl_target *another;
        bool all = refused(cudl_target_free(target, block, stream)) &&
                   refused(cudl_target_allocate(target, 256, stream, &block)) &&
                   refused(cudl_target_release_stream(target, stream)) &&
                   refused(fill_buffer(fill_kernel, buffer, 1, 9, NULL, NULL)) &&
                   refused(cudl_completion_wait(completion)) &&
                   refused(cudl_completion_release(completion)) &&
                   refused(cudl_buffer_destroy(buffer)) && refused(cudl_program_release(program)) &&
                   refused(cudl_target_destroy(target)) &&
                   refused(cudl_target_create(NULL, &another));
        _exit(all && (!sim || sim->calls(NULL) == calls) ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_ok(cudl_buffer_use_on_host(buffer, CUDL_BUFFER_READ));
    assert_int_equal(word, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TARGET_TEST(a_child_is_refused_and_frees_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
