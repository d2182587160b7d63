// Shares a buffer and a texture with OpenGL, in a context that EGL makes with no display.
#define GL_GLEXT_PROTOTYPES
#include "check.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <cuda_gl_interop.h>

__global__ void count(int *x)
{
    x[threadIdx.x] += 10 * threadIdx.x;
}

static bool make_context()
{
    EGLDeviceEXT device;
    EGLint devices = 0;
    auto query = (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    if (!query || !query(1, &device, &devices) || !devices)
        return false;
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API))
        return false;
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
    return context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context);
}

static void share_buffer()
{
    int values[4] = {1, 1, 1, 1};
    GLuint buffer;
    cudaGraphicsResource_t resource;
    void *x;
    size_t bytes;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof values, values, GL_DYNAMIC_DRAW);
    CHECK(cudaGraphicsGLRegisterBuffer(&resource, buffer, cudaGraphicsRegisterFlagsNone));
    CHECK(cudaGraphicsMapResources(1, &resource));
    CHECK(cudaGraphicsResourceGetMappedPointer(&x, &bytes, resource));
    count<<<1, 4>>>((int *)x);
    CHECK(cudaGraphicsUnmapResources(1, &resource));
    CHECK(cudaGraphicsUnregisterResource(resource));

#pragma nv_diag_suppress 1444
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    CHECK(cudaGLRegisterBufferObject(buffer));
    CHECK(cudaGLMapBufferObject(&x, buffer));
    count<<<1, 4>>>((int *)x);
    CHECK(cudaGLUnmapBufferObject(buffer));
    CHECK(cudaGLUnregisterBufferObject(buffer));
    glGetBufferSubData(GL_ARRAY_BUFFER, 0, sizeof values, values);
    EXPECT(bytes >= sizeof values && values[3] == 61);
}

static void share_texture()
{
    float texels[4] = {1, 2, 3, 4};
    float copy[4] = {};
    GLuint texture;
    cudaGraphicsResource_t resource;
    cudaArray_t array;
    cudaChannelFormatDesc format;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_R32F, 2, 2, 0, GL_RED, GL_FLOAT, texels);
    CHECK(cudaGraphicsGLRegisterImage(&resource, texture, GL_TEXTURE_2D, 0));
    CHECK(cudaGraphicsMapResources(1, &resource));
    CHECK(cudaGraphicsSubResourceGetMappedArray(&array, resource, 0, 0));
    CHECK(cudaGetChannelDesc(&format, array));
    CHECK(cudaMemcpy2DFromArray(copy, 8, array, 0, 0, 8, 2, cudaMemcpyDeviceToHost));
    EXPECT(format.x == 32 && format.f == cudaChannelFormatKindFloat && copy[3] == 4);
    CHECK(cudaGraphicsUnmapResources(1, &resource));
    CHECK(cudaGraphicsUnregisterResource(resource));
}

int main()
{
    unsigned devices = 0;
    int device = -1;
    if (!make_context()) {
        printf("skipped: EGL has no device\n");
        return 0;
    }
    CHECK(cudaGLGetDevices(&devices, &device, 1, cudaGLDeviceListAll));
    EXPECT(devices == 1);
    CHECK(cudaSetDevice(device));
    share_buffer();
    share_texture();
    printf("ok\n");
}
