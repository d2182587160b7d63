/* Compiles a kernel with raw NVRTC calls, and prints NVRTC's version and that of the PTX. */
#include <nvrtc.h>
#include <stdio.h>
#include <string.h>

int main(void)
{
    static char ptx[1 << 16];
    nvrtcProgram program;
    int major;
    int minor;
    size_t size;
    nvrtcResult result = nvrtcVersion(&major, &minor);
    if (result != NVRTC_SUCCESS)
        return printf("no NVRTC: %s\n", nvrtcGetErrorString(result)) > 0;
    if (nvrtcCreateProgram(&program, "__global__ void k() {}", "k.cu", 0, NULL, NULL) ||
        nvrtcCompileProgram(program, 0, NULL) || nvrtcGetPTXSize(program, &size) ||
        size > sizeof ptx || nvrtcGetPTX(program, ptx) || nvrtcDestroyProgram(&program))
        return 2;
    printf("NVRTC %d.%d, %.12s, %s\n", major, minor, strstr(ptx, ".version"),
           nvrtcGetErrorString(nvrtcGetPCHHeapSize(&size)));
    return 0;
}
