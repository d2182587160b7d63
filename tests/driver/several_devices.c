/* What one GPU cannot show. The simulated devices are an sm_80, an sm_86 and an sm_75. */
#include "fixture.h"

static cudl_device choose(cudl_device_requirements wanted)
{
    cudl_device device;
    wanted.size = sizeof wanted;
    cudl_status status = cudl_device_choose(&wanted, &device);
    assert_status(status, device < 0 ? CUDL_ERROR_NO_DEVICE : CUDL_SUCCESS);
    return device;
}

TEST(the_best_device_that_meets_the_requirements_is_chosen)
{
    const cudl_sim *sim = simulator();
    assert_ok(sim->set_name(2, "Old Faithful"));
    assert_ok(sim->set_memory(2, 1ULL << 40));
    assert_ok(sim->set_attribute(1, CUDL_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 0));
    assert_ok(sim->set_attribute(2, CUDL_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 500));
    assert_int_equal(choose((cudl_device_requirements){0}), 1);
    assert_int_equal(choose((cudl_device_requirements){.name = "oLD faith"}), 2);
    assert_int_equal(choose((cudl_device_requirements){.min_memory = 1ULL << 39}), 2);
    assert_int_equal(choose((cudl_device_requirements){.min_multiprocessors = 400}), 2);
    assert_int_equal(choose((cudl_device_requirements){.min_shared_memory = 150000}), 0);
    assert_int_equal(choose((cudl_device_requirements){.features = CUDL_FEATURE_MANAGED_MEMORY}),
                     0);
    assert_int_equal(choose((cudl_device_requirements){.min_capability = 86, .name = "old"}), -1);
    assert_contains(cudl_last_error(), "has capability 75, below 86");

    assert_ok(
        sim->set_attribute(1, CUDL_DEVICE_ATTRIBUTE_COMPUTE_MODE, CUDL_COMPUTEMODE_PROHIBITED));
    assert_int_equal(choose((cudl_device_requirements){0}), 0);
    assert_contains(cudl_last_error(), "below 86");
    assert_ok(sim->set_attribute(1, CUDL_DEVICE_ATTRIBUTE_COMPUTE_MODE, CUDL_COMPUTEMODE_DEFAULT));
}

TEST(a_feature_that_only_the_device_lacks_is_named)
{
    cudl_device_ptr address;
    cudl_launch_config config = adding(1);
    assert_ok(simulator()->set_attribute(0, CUDL_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 0));
    assert_false(has_feature(CUDL_FEATURE_MANAGED_MEMORY));
    assert_refused(cudl_memory_allocate_managed(64, 0, &address), CUDL_ERROR_NOT_SUPPORTED,
                   "Device 0 lacks managed memory");
    config.cluster.x = 2;
    assert_refused(cudl_launch_check(&config), CUDL_ERROR_NOT_SUPPORTED, "lacks clusters");
    assert_int_not_equal(cudl_launch(&config, NULL), CUDL_SUCCESS);
    assert_contains(cudl_last_error(),
                    driver_version() < 11080 ? "needs CUDA 11.8" : "no clusters");
}

TEST(a_mig_instance_has_properties_on_every_driver)
{
    cudl_device_properties record = {.size = sizeof record};
    assert_ok(simulator()->set_name(2, "A100 MIG 1g.5gb"));
    assert_ok(cudl_device_get_properties(2, &record));
    assert_int_equal(memcmp(&record.uuid, &(cudl_uuid){{0}}, sizeof record.uuid) == 0,
                     driver_version() < 11040);
}

TEST(a_kernel_reaches_a_peer_only_while_access_is_on)
{
    cudl_context peer;
    cudl_device device;
    cudl_device_ptr far;
    bool possible;
    int supported;
    assert_ok(cudl_device_can_access_peer(0, 1, &possible));
    assert_ok(cudl_device_get_peer_attribute(0, 1, CUDL_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED,
                                             &supported));
    assert_true(possible && supported);
    assert_ok(cudl_context_create(1, 0, &peer));
    assert_ok(cudl_context_get_device(peer, &device));
    assert_int_equal(device, 1);
    assert_ok(cudl_context_push(peer));
    assert_ok(cudl_memory_allocate(WORDS * sizeof(uint32_t), &far));
    assert_ok(cudl_context_pop(NULL));
    assert_ok(cudl_memory_copy(far, given.words, WORDS * sizeof(uint32_t)));

    assert_ok(cudl_context_enable_peer(NULL, peer));
    assert_status(cudl_context_enable_peer(given.context, peer),
                  CUDL_ERROR_PEER_ACCESS_ALREADY_ENABLED);
    assert_status(cudl_context_disable_peer(peer, given.context),
                  CUDL_ERROR_PEER_ACCESS_NOT_ENABLED);
    cudl_launch_config config = adding(0);
    config.arguments = (void *[]){&far, &(uint32_t){6}};
    assert_ok(cudl_launch(&config, NULL));
    assert_int_equal(word_at(far), 6);
    assert_ok(cudl_context_disable_peer(NULL, peer));
    assert_status(cudl_context_disable_peer(NULL, peer), CUDL_ERROR_PEER_ACCESS_NOT_ENABLED);
    assert_ok(cudl_context_destroy(peer));
}

TEST(a_pool_is_opened_to_another_device)
{
    skip_without(CUDL_FEATURE_MEMORY_POOLS, "the driver has no memory pools");
    cudl_memory_pool pool;
    cudl_memory_access access;
    assert_ok(cudl_memory_pool_create(0, NULL, &pool));
    assert_ok(cudl_memory_pool_get_access(pool, 1, &access));
    assert_int_equal(access, CUDL_MEM_ACCESS_FLAGS_PROT_NONE);
    assert_ok(cudl_memory_pool_set_access(pool, 1, CUDL_MEM_ACCESS_FLAGS_PROT_READWRITE));
    assert_ok(cudl_memory_pool_get_access(pool, 1, &access));
    assert_int_equal(access, CUDL_MEM_ACCESS_FLAGS_PROT_READWRITE);
    assert_ok(cudl_memory_pool_destroy(pool));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_best_device_that_meets_the_requirements_is_chosen),
        CASE(a_feature_that_only_the_device_lacks_is_named),
        CASE(a_mig_instance_has_properties_on_every_driver),
        CASE(a_kernel_reaches_a_peer_only_while_access_is_on),
        CASE(a_pool_is_opened_to_another_device),
    };
    return RUN(tests);
}
