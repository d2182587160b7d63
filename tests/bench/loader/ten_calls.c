/* Ten calls from across the API. It is linked in order to be measured, and never run. */
int cuInit(void), cuDeviceGet(void), cuCtxCreate_v4(void), cuModuleLoadData(void),
    cuMemAlloc_v2(void), cuMemcpyHtoD_v2(void), cuLaunchKernel(void), cuStreamSynchronize(void),
    cuEventRecord(void), cuGraphLaunch(void);

int main(void)
{
    return cuInit() || cuDeviceGet() || cuCtxCreate_v4() || cuModuleLoadData() || cuMemAlloc_v2() ||
           cuMemcpyHtoD_v2() || cuLaunchKernel() || cuStreamSynchronize() || cuEventRecord() ||
           cuGraphLaunch();
}
