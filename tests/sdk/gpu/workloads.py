"""workloads.py NAME: runs a seeded workload on one framework, and prints a digest of its result."""

import hashlib
import sys


def with_torch():
    """A product through cuBLAS, a convolution through cuDNN, and a captured graph."""
    import torch

    torch.manual_seed(1)
    torch.backends.cudnn.deterministic = True
    a = torch.randn(256, 256, device="cuda")
    image = torch.nn.Conv2d(1, 4, 3).cuda()((a @ a).view(1, 1, 256, 256))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = image.relu() * 2
    graph.replay()
    return result.detach().cpu().numpy()


def with_cupy():
    """A kernel that NVRTC compiles, and a product through cuBLAS."""
    import cupy

    a = cupy.arange(65536, dtype="float32").reshape(256, 256)
    wave = cupy.ElementwiseKernel("float32 x", "float32 y", "y = sinf(x) + 1", "wave")(a)
    return (wave @ wave).get()


def with_triton():
    """Triton's launcher is a C module that is linked with -lcuda."""
    import torch
    import triton
    import triton.language as tl

    globals()["tl"] = tl  # where Triton looks for a kernel's names

    @triton.jit
    def square(values, block: tl.constexpr):
        places = values + tl.program_id(0) * block + tl.arange(0, block)
        tl.store(places, tl.load(places) * tl.load(places))

    values = torch.arange(4096, device="cuda", dtype=torch.float32)
    square[(16,)](values, 256)
    return values.cpu().numpy()


def with_jax():
    """XLA opens the driver with dlopen()."""
    import jax
    import numpy as np

    assert jax.default_backend() == "gpu"
    return np.asarray(jax.jit(lambda x: jax.numpy.sin(x) * 3 + x)(jax.numpy.arange(4096.0)))


if __name__ == "__main__":
    values = globals()[f"with_{sys.argv[1]}"]()
    print(sys.argv[1], hashlib.sha256(values.tobytes()).hexdigest()[:16], values.sum())
