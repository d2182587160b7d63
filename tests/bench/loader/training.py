#!/usr/bin/env python3
"""training.py CUDL: a PyTorch training step under `cudl run`, beside the same step without it.

The network is small, so that the step's time is that of its driver calls. Two pairs of processes
take turns, and each turn's time is compared with that of the turn just before it.
"""

import os
import statistics
import subprocess
import sys
import time

TURNS, STEPS, GOAL = 120, 5, 1.01


def train():
    """Runs STEPS steps for each line of input, and prints the microseconds of one."""
    import torch

    layers = [part for _ in range(8) for part in (torch.nn.Linear(512, 512), torch.nn.ReLU())]
    network = torch.nn.Sequential(*layers).cuda()
    optimiser = torch.optim.SGD(network.parameters(), lr=0.01)
    batch = torch.randn(256, 512, device="cuda")
    for _ in sys.stdin:
        start = time.perf_counter()
        for _ in range(STEPS):
            optimiser.zero_grad()
            network(batch).square().mean().backward()
            optimiser.step()
        torch.cuda.synchronize()
        print((time.perf_counter() - start) * 1e6 / STEPS, flush=True)


def take_turn(worker):
    print(file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def share_cores(worker):
    """Cores differ in speed by more than the goal, so every worker gets the same two."""
    for thread in os.listdir(f"/proc/{worker.pid}/task"):
        os.sched_setaffinity(int(thread), sorted(os.sched_getaffinity(0))[-2:])


def compare(tool):
    os.environ["PYTHONHASHSEED"] = "0"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    prefixes = [[], [tool, "run", "--"]] * 2
    workers = [subprocess.Popen([*words, sys.executable, __file__], **pipes) for words in prefixes]
    try:
        for worker in workers:
            take_turn(worker)
            share_cores(worker)
        turns = [[take_turn(worker) for worker in workers] for _ in range(TURNS)][5:]
    except (BrokenPipeError, ValueError):
        print("skipped: needs PyTorch and a GPU")
        return 77
    finally:
        for worker in workers:
            worker.kill()
    plain, own = (statistics.median(sum(t[side::2]) / 2 for t in turns) for side in (0, 1))
    ratio = statistics.median(sum(t[1::2]) / sum(t[::2]) for t in turns)
    noise = statistics.median(t[2] / t[0] for t in turns)
    print(
        f"a PyTorch training step: cudl run {own:.4g} us, plain {plain:.4g} us, ratio {ratio:.3f} "
        f"(goal: at most {GOAL:.3f}) {'met' if ratio <= GOAL else 'MISSED'}"
    )
    print(f"two plain processes differ by a ratio of {noise:.3f}")
    return 0


if __name__ == "__main__":
    sys.exit(compare(sys.argv[1]) if sys.argv[1:] else train())
