"""Draws predicted against measured times, on logarithmic axes."""

import html
import math

import numpy as np

SIDE, LEFT, TOP = 480, 70, 20
COLOURS = ["#d95f02", "#1b70b8", "#1b9e77", "#7570b3"]


def draw(measured: np.ndarray, predicted: np.ndarray, series: list[str]) -> str:
    times = np.r_[measured, predicted]
    least, most = times.min() / 1.5, times.max() * 1.5

    def place(time: float) -> float:
        return SIDE * math.log(time / least) / math.log(most / least)

    def point(x: float, y: float) -> tuple[float, float]:
        return round(LEFT + place(x), 1), round(TOP + SIDE - place(y), 1)

    def line(start: tuple[float, float], end: tuple[float, float], style: str) -> str:
        return '<path d="M{} {}L{} {}" {}/>'.format(*point(*start), *point(*end), style)

    def text(x: float, y: float, words: str, style: str = "") -> str:
        return f'<text x="{x}" y="{y}" {style}>{html.escape(words)}</text>'

    width, height, middle = LEFT + SIDE + 20, TOP + SIDE + 50, 'text-anchor="middle"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(LEFT + SIDE / 2, height - 10, "Measured time, in microseconds", middle),
        text(-TOP - SIDE / 2, 16, "Predicted time", f'{middle} transform="rotate(-90)"'),
    ]
    for power in range(math.ceil(math.log10(least)), math.floor(math.log10(most)) + 1):
        tick = 10**power
        x, y = point(tick, tick)
        parts.append(line((tick, least), (tick, most), 'stroke="#ddd"'))
        parts.append(line((least, tick), (most, tick), 'stroke="#ddd"'))
        parts.append(text(x, TOP + SIDE + 18, f"{tick:,}", middle))
        parts.append(text(LEFT - 6, y + 4, f"{tick:,}", 'text-anchor="end"'))
    dashed = 'stroke="#777" stroke-dasharray="4"'
    parts.append(line((least, least * 1.25), (most / 1.25, most), dashed))
    parts.append(line((least / 0.75, least), (most, most * 0.75), dashed))
    parts.append(text(LEFT + SIDE - 150, TOP + SIDE - 12, "Dashed: 25% either way"))

    for number, name in enumerate(sorted(set(series))):
        colour = f'fill="{COLOURS[number % len(COLOURS)]}"'
        parts.append(text(LEFT + 12, TOP + 20 + 18 * number, name, colour))
        parts.append(f'<g {colour} fill-opacity="0.5">')
        for x, y, own in zip(measured, predicted, series):
            if own == name:
                parts.append('<circle cx="{}" cy="{}" r="2"/>'.format(*point(x, y)))
        parts.append("</g>")
    return "\n".join([*parts, "</svg>\n"])
