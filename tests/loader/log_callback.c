#include "support.h"

#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    THREADS = 4,
    ROUNDS = 20000,
};

static atomic_int received[2];
static atomic_int mismatched;

static void receive(int own, void *user)
{
    mismatched += user != &received[own];
    received[own]++;
}

static void first(__attribute__((unused)) cudl_log_level level,
                  __attribute__((unused)) const char *message, void *user)
{
    receive(0, user);
}

static void second(__attribute__((unused)) cudl_log_level level,
                   __attribute__((unused)) const char *message, void *user)
{
    receive(1, user);
}

static void *set_and_log(void *user)
{
    for (int round = 0; round < ROUNDS; round++) {
        cudl_log_set_callback(user == &received[0] ? first : second, user);
        cudli_log(CUDL_LOG_INFO, "round");
    }
    return NULL;
}

TEST(a_callback_gets_its_own_pointer_while_threads_replace_it)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, set_and_log, &received[i % 2]), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(mismatched, 0);
    assert_int_equal(received[0] + received[1], THREADS * ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_callback_gets_its_own_pointer_while_threads_replace_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
