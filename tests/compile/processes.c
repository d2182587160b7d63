/* The cache under many processes and threads, and when writes fail. */
#include "workspace.h"

#include "base/files.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char source[] = "the source";

static enum {
    WRITE_WELL,
    WRITE_HALF_AND_DIE,
    WRITE_HALF_AND_FILL_THE_DISK
} fate;

/* The linker sends the library's writes here. */
ssize_t real_write(int descriptor, const void *bytes, size_t size) __asm__("__real_write");
ssize_t wrap_write(int descriptor, const void *bytes, size_t size) __asm__("__wrap_write");

ssize_t wrap_write(int descriptor, const void *bytes, size_t size)
{
    if (fate == WRITE_WELL || size < 8 || memcmp(bytes, "\211cudl", 5) != 0)
        return real_write(descriptor, bytes, size);
    real_write(descriptor, bytes, size / 2);
    if (fate == WRITE_HALF_AND_DIE)
        raise(SIGKILL);
    errno = ENOSPC;
    return -1;
}

static bool gets_right_code(void)
{
    static const char expected[] = "edition 1\noption --gpu-architecture=sm_80\n"
                                   "option --modify-stack-limit=false\nthe source\n";
    cudl_compile_options options = mock_options();
    cudl_compilation *compilation;
    cudl_compilation_info info = {.size = sizeof info};
    bool right = cudl_compile(CUDL_CODE_CUDA, source, 0, &options, &compilation) == CUDL_SUCCESS &&
                 cudl_compilation_get_info(compilation, &info) == CUDL_SUCCESS &&
                 info.image_bytes == sizeof expected && strcmp(info.image, expected) == 0;
    cudl_compilation_destroy(compilation);
    return right;
}

/* Clearing makes the others miss, and write again. */
static bool keeps_getting_right_code(bool clears)
{
    for (int round = 0; round < 10; round++)
        if ((clears && cudl_cache_clear("cache", NULL) != CUDL_SUCCESS) || !gets_right_code())
            return false;
    return true;
}

static int wait_for(pid_t child)
{
    int status = 0;
    assert_true(child > 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

TEST(of_32_processes_on_one_key_every_survivor_gets_the_right_code)
{
    pid_t children[32];
    int gate[2];
    assert_int_equal(pipe(gate), 0);
    for (int i = 0; i < 32; i++) {
        if ((children[i] = fork()) != 0)
            continue;
        close(gate[1]);
        bool right = read(gate[0], &(char){0}, 1) == 0;
        fate = i % 4 == 0 ? WRITE_HALF_AND_DIE : WRITE_WELL;
        do
            right &= keeps_getting_right_code(i % 2 == 0);
        while (right && fate == WRITE_HALF_AND_DIE);
        _exit(!right);
    }
    close(gate[0]);
    close(gate[1]);
    for (int i = 0; i < 32; i++)
        assert_int_equal(wait_for(children[i]), i % 4 == 0 ? -SIGKILL : 0);
    assert_true(gets_right_code());
    assert_int_equal(entry_count(), 1);
}

static void *work_in_thread(void *failures)
{
    *(atomic_int *)failures += !keeps_getting_right_code(true);
    return NULL;
}

TEST(threads_share_a_key_too)
{
    pthread_t threads[8];
    atomic_int failures = 0;
    for (int i = 0; i < 8; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work_in_thread, &failures), 0);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(failures, 0);
}

static bool is_entry_or_draft(const char *path, __attribute__((unused)) void *user)
{
    return !strstr(path, "tally");
}

TEST(a_full_disk_is_a_miss_and_leaves_no_draft)
{
    fate = WRITE_HALF_AND_FILL_THE_DISK;
    bool right = gets_right_code();
    fate = WRITE_WELL;
    assert_true(right);
    assert_false(cudli_folder_each("cache", is_entry_or_draft, NULL));
}

TEST(a_limit_on_file_size_does_not_end_the_process)
{
    pid_t child = fork();
    if (child == 0)
        _exit(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) != 0 || !gets_right_code());
    assert_int_equal(wait_for(child), 0);
    assert_int_equal(entry_count(), 0);
}

TEST(a_read_only_folder_is_a_miss)
{
    static const char *const shared[] = {".", "toolkit", "toolkit/lib",
                                         "toolkit/lib/libnvrtc.so.12",
                                         "toolkit/lib/libnvrtc-builtins.so.12.4"};
    for (size_t i = 0; i < sizeof shared / sizeof *shared; i++)
        assert_int_equal(chmod(shared[i], 0755), 0);
    assert_int_equal(mkdir("cache", 0555), 0);
    pid_t child = fork();
    /* The superuser could write there all the same. */
    if (child == 0)
        _exit(geteuid() == 0 && setuid(65534) != 0 ? 2 : !gets_right_code());
    int outcome = wait_for(child);
    if (outcome == 2)
        skip_because("the test runs as the superuser, and cannot become another");
    assert_int_equal(outcome, 0);
    assert_false(cudli_folder_each("cache", is_entry_or_draft, NULL));
}

static void *compile_until_released(void *status)
{
    cudl_compile_options options = mock_options();
    cudl_compilation *compilation;
    *(cudl_status *)status =
        cudl_compile(CUDL_CODE_CUDA, "#pragma mock write busy yes\n#pragma mock wait busy\n", 0,
                     &options, &compilation);
    cudl_compilation_destroy(compilation);
    return NULL;
}

static void wait_until_compiling(void)
{
    for (struct stat busy; stat("busy", &busy) != 0 || busy.st_size == 0;)
        usleep(1000);
}

/* Returns 0 if a child compiles a new source, and 1 if it is told why it cannot. */
static int outcome_of_compile_in_child(void)
{
    pid_t child = fork();
    if (child == 0) {
        cudl_compile_options options = mock_options();
        cudl_compilation *compilation;
        options.flags = CUDL_COMPILE_NO_CACHE;
        cudl_status status = cudl_compile(CUDL_CODE_CUDA, source, 0, &options, &compilation);
        bool told = strstr(cudl_last_error(), "forked while another thread was compiling");
        _exit(!gets_right_code() ? 3 : status == CUDL_SUCCESS ? 0 : told ? 1 : 2);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

TEST(a_child_that_was_forked_during_a_compile_gets_hits_and_else_an_error)
{
    pthread_t thread;
    cudl_status status;
    assert_true(gets_right_code());
    assert_int_equal(pthread_create(&thread, NULL, compile_until_released, &status), 0);
    wait_until_compiling();
    int during = outcome_of_compile_in_child();
    assert_int_equal(remove("busy"), 0);
    pthread_join(thread, NULL);
    assert_ok(status);
    assert_int_equal(during, 1);
    assert_int_equal(outcome_of_compile_in_child(), 0);
}

static void *release_compile_later(void *unused)
{
    usleep(50000);
    write_file("released", "", 0);
    remove("busy");
    return unused;
}

TEST(exit_waits_for_a_compile_on_another_thread)
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        static cudl_status status;
        pthread_t thread;
        pthread_create(&thread, NULL, compile_until_released, &status);
        pthread_detach(thread);
        wait_until_compiling();
        pthread_create(&thread, NULL, release_compile_later, NULL);
        pthread_detach(thread);
        exit(0);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_int_equal(access("released", F_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_WORKSPACE(of_32_processes_on_one_key_every_survivor_gets_the_right_code),
        IN_WORKSPACE(threads_share_a_key_too),
        IN_WORKSPACE(a_full_disk_is_a_miss_and_leaves_no_draft),
        IN_WORKSPACE(a_limit_on_file_size_does_not_end_the_process),
        IN_WORKSPACE(a_child_that_was_forked_during_a_compile_gets_hits_and_else_an_error),
        IN_WORKSPACE(exit_waits_for_a_compile_on_another_thread),
        IN_WORKSPACE(a_read_only_folder_is_a_miss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
