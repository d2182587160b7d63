"""The image workloads of bench_workloads in CuPy and PyTorch. Prints one NAME=MILLISECONDS a line."""

import importlib.util
import statistics
import time

import numpy

SIDE = 8192
SOURCE = r"""
#define KERNEL(name) extern "C" __global__ void name(float *out, const float *in, int rows)
#define AT int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y, i = y * 8192 + x
KERNEL(blur_x) { AT; out[i] = in[i - (x > 0)] + 2 * in[i] + in[i + (x < 8191)]; }
KERNEL(blur_y) { AT; out[i] = in[i - 8192 * (y > 0)] + 2 * in[i] + in[i + 8192 * (y < rows - 1)]; }
KERNEL(tone) { AT; out[i] = in[i] / 16 + 1; }
"""


def with_cupy():
    import cupy

    module = cupy.RawModule(code=SOURCE)
    kernels = [module.get_function(name) for name in ("blur_x", "blur_y", "tone")]

    def process(image, result):
        rows = len(image)
        data = cupy.empty(image.shape, cupy.float32)
        data.set(image)
        spare = cupy.empty_like(data)
        for kernel in kernels:
            kernel((SIDE // 32, rows // 8), (32, 8), (spare, data, numpy.int32(rows)))
            data, spare = spare, data
        data.get(out=result)

    return process


def with_torch():
    import torch

    def blur(data, axis):
        size = data.shape[axis]
        padded = torch.cat([data.narrow(axis, 0, 1), data, data.narrow(axis, size - 1, 1)], axis)
        return (padded.narrow(axis, 0, size) + padded.narrow(axis, 2, size)).add_(data, alpha=2)

    def process(image, result):
        data = blur(blur(torch.from_numpy(image).cuda(), 1), 0)
        torch.from_numpy(result).copy_(data.div_(16).add_(1))

    return process


def measure(process, count, rows):
    images = numpy.resize(numpy.arange(251, dtype=numpy.float32) * 7 % 251, (count, rows, SIDE))
    results = numpy.ones_like(images)
    times = []
    for _ in range(4):
        start = time.perf_counter()
        for image, result in zip(images, results):
            process(image, result)
        times.append(time.perf_counter() - start)
    weights = numpy.outer([1, 2, 1], [1, 2, 1])
    for image, result in zip(images, results):
        if result[5, 77] != (image[4:7, 76:79] * weights).sum() / 16 + 1:
            raise SystemExit("WRONG RESULT: a pixel differs from the host's")
    return 1000 * statistics.median(times[1:])


def main():
    for name, start in (("cupy", with_cupy), ("torch", with_torch)):
        if importlib.util.find_spec(name):
            process = start()
            print(f"CUDL_BENCH_{name.upper()}_PIPELINE={measure(process, 1, SIDE):.2f}")
            print(f"CUDL_BENCH_{name.upper()}_FRAMES={measure(process, 16, 1024):.2f}")


if __name__ == "__main__":
    main()
