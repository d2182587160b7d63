"""Computes with PyTorch or CuPy, and prints the results and then which libcudart was loaded."""

import sys
from pathlib import Path


def with_torch():
    import torch

    torch.manual_seed(1)
    torch.backends.cudnn.deterministic = True
    layers = [torch.nn.Conv2d(3, 8, 3), torch.nn.ReLU(), torch.nn.Flatten()]
    model = torch.nn.Sequential(*layers, torch.nn.Linear(8 * 14 * 14, 4)).cuda()
    x, y = torch.randn(16, 3, 16, 16, device="cuda"), torch.randn(16, 4, device="cuda")
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
    for _ in range(5):
        optimiser.zero_grad()
        loss = torch.nn.functional.mse_loss(model(x), y)
        loss.backward()
        optimiser.step()
    print(loss.item(), x.flatten().sort().values[::4000].tolist())
    q = torch.randn(2, 4, 64, 32, device="cuda", dtype=torch.half)
    print(torch.nn.functional.scaled_dot_product_attention(q, q, q).float().sum().item())
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y.mul_(2)
    graph.replay()
    print(y.cpu().pin_memory().cuda(non_blocking=True).sum().item())


def with_cupy():
    import cupy

    x = cupy.arange(4096, dtype=cupy.float32).reshape(64, 64) % 17
    with cupy.cuda.Stream(non_blocking=False):
        print(float((x @ x).sum()), cupy.cuda.runtime.getDeviceProperties(0)["warpSize"])


{"torch": with_torch, "cupy": with_cupy}[sys.argv[1]]()
maps = Path("/proc/self/maps").read_text().splitlines()
print(sorted({line.split()[-1] for line in maps if "libcudart" in line}), file=sys.stderr)
