/* Reports as JSON. Scripts rely on these field names, so none may change. */
#include "report.h"

#include "../json.h"

static const char *const bound_keys[BOUND_COUNT] = {"warps",  "registers", "shared_memory",
                                                    "blocks", "barriers",  "virtual_resources"};

static const char *const obstacle_keys[] = {
    [CUDL_OBSTACLE_BLOCK_SIZE] = "block_size",
    [CUDL_OBSTACLE_REGISTERS_PER_THREAD] = "registers_per_thread",
    [CUDL_OBSTACLE_REGISTERS_PER_BLOCK] = "registers_per_block",
    [CUDL_OBSTACLE_PARTITIONED_CACHING] = "partitioned_caching",
    [CUDL_OBSTACLE_KERNEL_BLOCK_SIZE] = "kernel_block_size",
    [CUDL_OBSTACLE_SHARED_MEMORY] = "shared_memory",
    [CUDL_OBSTACLE_NO_OPTIN] = "no_optin",
    [CUDL_OBSTACLE_MAX_DYNAMIC_SHARED] = "max_dynamic_smem",
    [CUDL_OBSTACLE_BARRIERS] = "barriers",
    [CUDL_OBSTACLE_VIRTUAL_RESOURCES] = "virtual_resources",
};

static void write_if(bool known, const char *key, long long number)
{
    if (known)
        json_integer(key, number);
    else
        json_string(key, NULL);
}

static void write_inputs(const struct report *report)
{
    const cudl_kernel_needs *needs = &report->needs;
    const struct log_kernel *kernel = report->kernel;
    json_string("kernel", kernel && *kernel->name ? kernel->name : NULL);
    json_string("target", kernel && *kernel->target ? kernel->target : NULL);
    json_string("arch", phrase_capability(&report->sm).text);
    json_string("arch_name", report->sm.name);
    json_string("card", report->card);
    write_if(report->sm.sm_count, "sm_count", report->sm.sm_count);
    json_bool("estimated", report->occupancy.estimated);
    json_integer("block_size", report->block_size);
    json_bool("recommended", report->recommended);
    json_integer("registers", needs->registers);
    json_integer("static_smem", (long long)needs->static_shared);
    json_integer("dynamic_smem", (long long)needs->dynamic_shared);
    json_integer("barriers", needs->barriers);
    write_if(needs->flags & CUDL_NEEDS_CARVEOUT && needs->carveout >= 0, "carveout",
             needs->carveout);
    json_bool("optin", needs->flags & (CUDL_NEEDS_OPTIN | CUDL_NEEDS_OVERSIZED));
}

static void write_occupancy(const struct report *report)
{
    const cudl_occupancy *found = &report->occupancy;
    json_integer("blocks_per_sm", found->blocks);
    json_integer("warps_per_sm", found->warps);
    json_integer("threads_per_sm", found->threads);
    json_real("occupancy_percent", found->percent);
    write_if(report->sm.sm_count, "resident_blocks",
             (long long)found->blocks * report->sm.sm_count);
    json_string("obstacle",
                found->obstacle || !*report->reason ? obstacle_keys[found->obstacle] : "cluster");
    json_string("reason", *report->reason ? report->reason : NULL);
    json_list("limiters");
    for (int i = 0; i < BOUND_COUNT; i++)
        if (found->limiters >> i & 1)
            json_string(NULL, bound_keys[i]);
    json_end();
    json_object("bounds");
    for (int i = 0; i < BOUND_COUNT; i++)
        write_if(found->bounds[i] != CUDL_UNBOUNDED, bound_keys[i], found->bounds[i]);
    json_end();
    json_bool("partitioned_caching", found->partitioned_caching);
    write_if(found->blocks, "max_registers", report->max_registers);
    write_if(found->blocks, "max_dynamic_smem", (long long)report->max_dynamic_shared);
    json_integer("best_block_size", report->best.block_size);
    write_if(report->sm.sm_count, "best_min_grid", report->best.min_grid_size);
}

static void write_clusters(const struct report *report)
{
    if (!report->cluster_size) {
        json_string("cluster", NULL);
        return;
    }
    json_object("cluster");
    json_integer("size", report->cluster_size);
    json_integer("active_clusters", report->clusters.clusters);
    json_integer("sm_count", report->clusters.sm_count);
    json_bool("portable", report->clusters.portable);
    json_bool("estimated", report->clusters.estimated);
    json_end();
}

static void write_advice(const struct advice *advice)
{
    json_object(NULL);
    json_string("change", advice->change);
    json_string("text", advice->text);
    json_integer("block_size", advice->after.block_size);
    json_integer("registers", advice->after.registers);
    json_integer("static_smem", (long long)advice->after.static_shared);
    json_integer("dynamic_smem", (long long)advice->after.dynamic_shared);
    json_integer("blocks_per_sm", advice->after.blocks);
    json_real("occupancy_percent", advice->after.percent);
    json_end();
}

static void write_report(const struct report *report)
{
    json_object(NULL);
    write_inputs(report);
    write_occupancy(report);
    write_clusters(report);
    json_list("advice");
    for (size_t i = 0; i < report->advice_count; i++)
        write_advice(&report->advice[i]);
    json_end();
    json_list("notes");
    for (size_t i = 0; i < report->note_count; i++)
        json_string(NULL, report->notes[i]);
    json_end();
    json_end();
}

void print_json(const struct report *reports, size_t count)
{
    if (count != 1)
        json_list(NULL);
    for (size_t i = 0; i < count; i++)
        write_report(&reports[i]);
    if (count != 1)
        json_end();
}
