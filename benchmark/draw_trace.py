#!/usr/bin/python3
"""Draws what the waves of one SIMD do between barriers, from a trace of `pto-run --trace`."""

import argparse
import json
from pathlib import Path

from common.chart import text
from common.runner import write_whole

# Each kind of instruction has a track in each wave: its prefix, its label and its colour.
TRACKS = [("v_mfma", "MFMAs", "#1b70b8"), ("ds_read", "reads of LDS", "#1b9e77"),
          ("buffer_load", "direct loads", "#d95f02"), ("s_barrier", "barriers", "black")]
LEFT, TOP, PITCH, SPAN, TICK = 150, 30, 18, 780, 500


def draw(trace: Path, first: int, barriers: int) -> str:
    events = json.loads(trace.read_text())["traceEvents"]
    waves = {event["tid"]: event["args"]["name"].split(" (")[0] for event in events
             if event["name"] == "thread_name" and event["pid"] == 1
             and "SIMD 0" in event["args"]["name"]}
    issued = [event for event in events if event.get("cat") == "instruction"
              and event["pid"] == 1 and event["tid"] in waves]
    marks = sorted(event["ts"] for event in issued
                   if event["name"] == "s_barrier" and event["tid"] == min(waves))
    start, end = marks[first], marks[first + barriers]

    def place(cycle: float) -> float:
        return float(LEFT + SPAN * (cycle - start) / (end - start))

    shapes = ['<rect width="100%" height="100%" fill="white"/>', text(10, 18, "Modelled cycles")]
    shapes += [text(place(start + tick), 18, f"{tick:,}", ' text-anchor="middle"')
               for tick in range(0, end - start, TICK)]
    y = TOP
    for wave, name in waves.items():
        shapes.append(text(10, y + 12, name, ' font-weight="bold"'))
        for prefix, label, colour in TRACKS:
            strokes = "".join(f"M{place(event['ts']):.1f} {y + 2}v{PITCH - 4}" for event in issued
                              if event["tid"] == wave and event["name"].startswith(prefix)
                              and start <= event["ts"] <= end)
            shapes += [text(LEFT - 8, y + 12, label, ' text-anchor="end"'),
                       f'<path d="{strokes}" stroke="{colour}" stroke-width="1.5"/>']
            y += PITCH
        y += PITCH
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + SPAN + 20}" height="{y}" '
            'font-family="sans-serif" font-size="12">\n' + "\n".join(shapes) + "\n</svg>\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path)
    parser.add_argument("picture", type=Path, help="the SVG file to write")
    parser.add_argument("--first", type=int, default=12, help="the barrier to start at")
    parser.add_argument("--barriers", type=int, default=4, help="how many more to show")
    arguments = parser.parse_args()
    write_whole(arguments.picture,
                draw(arguments.trace, arguments.first, arguments.barriers).encode())


if __name__ == "__main__":
    main()
