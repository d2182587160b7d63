/* The calls that NVIDIA's drivers export and its headers do not declare. */
#ifndef CUDLI_DROPIN_CUDA_UNDECLARED_H
#define CUDLI_DROPIN_CUDA_UNDECLARED_H

#define CUDLI_UNDECLARED_CALLS(X) \
    X(cuDriverGetGpuCodeIsaVersion) X(cuEGLApiInit) X(cuMemGetAttribute) X(cuMemGetAttribute_v2)

#endif
