/* Copies of pageable memory from 4 KiB to 1 GiB, beside cuMemcpy. */
#include "workloads.h"

#include "target/staging/cpus.h"

#define LARGEST (1024 * MIB)
#define LARGEST_LOCKED (64 * MIB)

struct copier {
    bool own;
    bool to_host;
    char *host;
    size_t span; /* of `host` */
    cudl_device_ptr device;
    size_t bytes;
};

/* Each copy moves on through the array, so that its data is in no cache. */
static void copy(void *user, size_t count)
{
    static size_t offset;
    const struct copier *c = user;
    for (size_t i = 0; i < count; i++, offset += c->bytes) {
        offset = offset + c->bytes > c->span ? 0 : offset;
        char *host = c->host + offset;
        if (c->to_host)
            MUST(c->own ? cudl_target_download(target, host, c->device, c->bytes, NULL)
                        : driver->MemcpyDtoH_v2(host, c->device, c->bytes));
        else
            MUST(c->own ? cudl_target_upload(target, c->device, host, c->bytes, NULL)
                        : driver->MemcpyHtoD_v2(c->device, host, c->bytes));
    }
    MUST(driver->CtxSynchronize());
}

static void time_size(struct copier own, char *locked, unsigned cpus)
{
    struct copier raw = own;
    struct copier limit = own;
    raw.own = limit.own = false;
    limit.host = locked;
    limit.span = LARGEST_LOCKED;
    limit.bytes = own.bytes < LARGEST_LOCKED ? own.bytes : LARGEST_LOCKED;
    struct contender all[] = {{copy, &own, 0}, {copy, &raw, 0}, {copy, &limit, 0}};
    size_t count = own.bytes <= MIB / 4 ? 50 : own.bytes <= 4 * MIB ? 10 : 1;
    race_for(all, 3, count, own.bytes < 64 * MIB ? 15 : own.bytes < LARGEST ? 5 : 1);

    char what[128];
    snprintf(what, sizeof what, "%s %zu KiB, %u CPUs (page-locked %.3g GB/s)",
             own.to_host ? "download" : "upload", own.bytes >> 10, cpus,
             (double)limit.bytes / all[2].ns);
    double goal = own.bytes != 256 * MIB || cpus < 8 ? 1.05 : own.to_host ? 1 / 2.5 : 1 / 5.0;
    bench_report(what, "us", all[0].ns / 1e3, "cuMemcpy", all[1].ns / 1e3, goal);
}

static void check_round_trip(char *host, cudl_device_ptr device)
{
    size_t words = 64 * MIB;
    uint32_t *sent = (uint32_t *)(void *)host;
    for (size_t i = 0; i < words; i++)
        sent[i] = (uint32_t)i * 2654435761U;
    MUST(cudl_target_upload(target, device, sent, 4 * words, NULL));
    MUST(cudl_target_download(target, sent + words, device, 4 * words, NULL));
    expect(memcmp(sent, sent + words, 4 * words) == 0, "a round trip changed the data");
}

void bench_copies(void)
{
    char *host = allocate_pageable(LARGEST);
    char *locked = allocate_locked(LARGEST_LOCKED);
    cudl_device_ptr device = allocate_device(LARGEST);
    check_round_trip(host, device);
    for (int to_host = 0; to_host < 2; to_host++)
        for (size_t bytes = 4096; bytes <= LARGEST;
             bytes *= bytes >= MIB && bytes < 16 * MIB ? 2 : 4)
            time_size((struct copier){true, to_host, host, LARGEST, device, bytes}, locked,
                      cudli_usable_cpus());
    MUST(driver->MemFreeHost(locked));
    free(host);
}
