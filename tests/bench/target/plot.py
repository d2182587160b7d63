"""Draws docs/guide/copy-speed.svg. Usage: bench_workloads copies | python3 plot.py > OUT.svg"""

import math
import re
import sys

ROW = re.compile(
    r"(\w+) (\d+) KiB, \d+ CPUs \(page-locked (\S+) GB/s\): cudl (\S+) us, cuMemcpy (\S+) us"
)
SERIES = (
    ("Page-locked, cuMemcpy", "#8a8a8a", "5 4"),
    ("Pageable, cudl", "#1464c0", "none"),
    ("Pageable, cuMemcpy", "#d06010", "none"),
)
SIZES = {4: "4 KiB", 256: "256 KiB", 16 << 10: "16 MiB", 1 << 20: "1 GiB"}
WIDTH, HEIGHT, TOP = 300, 200, 34


def read_speeds(text):
    """For each direction, each size in KiB with the speed of each series in GB/s."""
    speeds = {}
    for direction, kib, locked, own, raw in ROW.findall(text):
        row = [float(locked), *(int(kib) * 1.024 / float(us) for us in (own, raw))]
        speeds.setdefault(direction, {})[int(kib)] = row
    return speeds


def label(x, y, text, anchor="middle"):
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{text}</text>'


def panel(left, title, rows, top_speed):
    def x_of(kib):
        return left + WIDTH * (math.log2(kib) - 2) / 18

    def y_of(speed):
        return TOP + HEIGHT * (1 - speed / top_speed)

    yield label(left + WIDTH / 2, TOP - 14, f"{title.capitalize()}, GB/s")
    for speed in range(0, top_speed + 1, 10):
        yield f'<path d="M{left} {y_of(speed):.0f}h{WIDTH}" stroke="#e0e0e0"/>'
        yield label(left - 8, y_of(speed) + 4, speed, "end")
    for kib, name in SIZES.items():
        yield label(x_of(kib), TOP + HEIGHT + 18, name)
    for index, (_, colour, dashes) in enumerate(SERIES):
        points = " ".join(f"{x_of(kib):.0f},{y_of(row[index]):.0f}" for kib, row in rows.items())
        yield f'<polyline points="{points}" {stroke(colour, dashes)}/>'


def stroke(colour, dashes):
    return f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'


def main():
    speeds = read_speeds(sys.stdin.read())
    if not speeds:
        raise SystemExit("plot.py: the input has no rows of `bench_workloads copies`")
    fastest = max(max(row) for rows in speeds.values() for row in rows.values())
    print('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 740 296" width="740"')
    print('     font-family="sans-serif" font-size="13" fill="#222">')
    print('<rect width="740" height="296" fill="#fff"/>')
    for place, (direction, rows) in enumerate(speeds.items()):
        print(*panel(44 + 360 * place, direction, rows, 10 * math.ceil(fastest / 10)), sep="\n")
    for place, (name, colour, dashes) in enumerate(SERIES):
        print(f'<path d="M{90 + 210 * place} 276h26" {stroke(colour, dashes)}/>')
        print(label(122 + 210 * place, 280, name, "start"))
    print("</svg>")


if __name__ == "__main__":
    main()
