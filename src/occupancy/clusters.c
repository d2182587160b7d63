/* Active clusters, from the groups of SMs that a cluster cannot span. */
#include "base/sized.h"
#include "inputs.h"
#include "rules.h"

static const char call[] = "cudl_occupancy_clusters";

enum {
    CLUSTER_BLOCKS_PER_SM = 8, /* a cluster launch puts no more on an SM */
    ASSUMED_GROUP = 16,
};

/* Fitted to the driver's answers on an H100 SXM, and to published ones for a B200. */
static const struct layout {
    int major;
    int sm_count;
    int groups[13]; /* ends in 0 */
} layouts[] = {
    {9, 132, {18, 18, 16, 16, 16, 16, 16, 8, 2, 2, 2, 2}},
    {10, 148, {20, 20, 20, 18, 18, 18, 18, 10, 2, 2, 2}},
};

struct tally {
    int blocks_per_sm;
    int cluster_size;
    int clusters;
    int sm_count;
};

static void add_group(struct tally *tally, int sms)
{
    tally->sm_count += sms;
    if (sms >= tally->cluster_size)
        tally->clusters +=
            sms * least(tally->blocks_per_sm, CLUSTER_BLOCKS_PER_SM) / tally->cluster_size;
}

static cudl_status add_given_groups(struct tally *tally, const int *groups, size_t count)
{
    if (!groups || count == 0)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: the list of groups is empty. Give some, or both NULL and 0.", call);
    for (size_t i = 0; i < count; i++) {
        if (groups[i] < 1 || groups[i] > CUDLI_MOST_SMS - tally->sm_count)
            return cudli_fail(
                CUDL_ERROR_INVALID_VALUE,
                "%s: group %zu has %d SMs. Give 1 or more each, and at most %d in all.", call, i,
                groups[i], CUDLI_MOST_SMS);
        add_group(tally, groups[i]);
    }
    return CUDL_SUCCESS;
}

static void add_assumed_groups(struct tally *tally, const cudl_architecture *sm)
{
    int sms =
        sm->sm_count ? sm->sm_count : cudli_architecture_typical_sm_count(sm->major, sm->minor);
    for (size_t i = 0; i < CUDLI_COUNT_OF(layouts); i++) {
        if (layouts[i].major == sm->major && layouts[i].sm_count == sms) {
            for (const int *group = layouts[i].groups; *group; group++)
                add_group(tally, *group);
            return;
        }
    }
    for (; sms > 0; sms -= ASSUMED_GROUP)
        add_group(tally, least(sms, ASSUMED_GROUP));
}

cudl_status cudl_occupancy_clusters(const cudl_architecture *architecture, int blocks_per_sm,
                                    int cluster_size, const int *groups, size_t group_count,
                                    cudl_cluster_occupancy *occupancy)
{
    struct cudli_occupancy_inputs in;
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(occupancy, "cudl_cluster_occupancy"));
    CUDLI_RETURN_ON_ERROR(cudli_occupancy_read(call, architecture, NULL, 1, &in));
    if (blocks_per_sm < 0 || cluster_size < 1)
        return cudli_fail(
            CUDL_ERROR_INVALID_VALUE,
            "%s: got %d blocks for each SM and %d for each cluster. Give at least 0 and 1.", call,
            blocks_per_sm, cluster_size);
    if (in.sm.portable_cluster_size == 0)
        return cudli_fail(CUDL_ERROR_NOT_SUPPORTED,
                          "%s: compute capability %d.%d has no clusters. They need 9.0.", call,
                          in.sm.major, in.sm.minor);
    struct tally tally = {blocks_per_sm, cluster_size, 0, 0};
    bool assumed = !groups && group_count == 0;
    if (assumed)
        add_assumed_groups(&tally, &in.sm);
    else
        CUDLI_RETURN_ON_ERROR(add_given_groups(&tally, groups, group_count));
    cudl_cluster_occupancy found = {
        .clusters = tally.clusters,
        .sm_count = tally.sm_count,
        .blocks = tally.clusters * cluster_size,
        .portable = cluster_size <= in.sm.portable_cluster_size,
        .estimated = assumed || is_estimated(&in.sm),
    };
    cudli_sized_write(occupancy, &found, sizeof found);
    return CUDL_SUCCESS;
}
