#include "call.h"

cudl_status cudl_profiler_start(void)
{
    return CUDLI_CALL(ProfilerStart, (), "start the profiler");
}

cudl_status cudl_profiler_stop(void)
{
    return CUDLI_CALL(ProfilerStop, (), "stop the profiler");
}
