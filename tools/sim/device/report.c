#include "report.h"

#include "core/state.h"

SIM_EXPORT cudl_status cudl_sim_report_device(int number, struct sim_device_report *report);

static cudl_status describe(int number, struct sim_device_report *report)
{
    if (sim.bad_settings)
        return CUDL_ERROR_INVALID_VALUE;
    if (number < 0 || number >= sim.installed_count)
        return CUDL_ERROR_INVALID_DEVICE;
    cudl_device ordinal = 0;
    while (sim.devices[ordinal].number != number)
        ordinal++;
    const struct sim_device *device = &sim.devices[ordinal];
    *report = (struct sim_device_report){.family = device->architecture.name,
                                         .total_bytes = device->total_bytes,
                                         .used_bytes = device->used_bytes};
    _Static_assert(sizeof report->attributes == sizeof device->attributes, "copied whole");
    memcpy(report->attributes, device->attributes, sizeof report->attributes);
    memcpy(report->name, device->name, sizeof report->name);
    sim_device_uuid(device, report->uuid);
    const struct sim_context *context;
    for (size_t i = 0; (context = sim_object_next(SIM_CONTEXT, &i));)
        report->context_count += context->alive && context->device == ordinal;
    return CUDL_SUCCESS;
}

cudl_status cudl_sim_report_device(int number, struct sim_device_report *report)
{
    sim_lock();
    cudl_status status = describe(number, report);
    sim_unlock();
    return status;
}
