"""The ratios of every row and peer, as an SVG."""

import html
import math

from common.report import Parts

COLOURS = ["#1b70b8", "#8fbfe3", "#d95f02", "#1b9e77", "#7570b3"]
LEFT, TOP, PITCH, SPAN = 260, 70, 18, 460
TICKS = [0.25, 0.35, 0.5, 0.7, 1, 1.4, 2, 2.8, 4]


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{html.escape(words)}</text>'


def draw(parts: Parts) -> str:
    outcomes = [outcome for part in parts.values() for outcome in part]
    peers = list(dict.fromkeys(peer for outcome in outcomes for peer in outcome.peers))
    ratios = [1, *(outcome.ratio(peer) for outcome in outcomes for peer in outcome.peers)]
    least, most = min(ratios) / 1.1, max(ratios) * 1.1
    bottom = TOP + PITCH * (len(outcomes) + len(parts))

    def place(ratio: float) -> float:
        return LEFT + SPAN * math.log(ratio / least) / math.log(most / least)

    def dot(x: float, y: float, peer: str) -> str:
        return f'<circle cx="{x:.1f}" cy="{y}" r="4.5" fill="{COLOURS[peers.index(peer)]}"/>'

    bold = ' font-weight="bold"'
    shapes = ['<rect width="100%" height="100%" fill="white"/>',
              text(10, 20, "Our time over each peer's. Right of 1, the peer is faster.", bold)]
    for index, peer in enumerate(peers):
        shapes += [dot(LEFT + 95 * index, 37, peer), text(LEFT + 95 * index + 9, 41, peer)]
    for tick in (tick for tick in TICKS if least < tick < most):
        colour = "black" if tick == 1 else "#ddd"
        shapes += [f'<path d="M{place(tick):.1f} {TOP}V{bottom}" stroke="{colour}"/>',
                   text(place(tick), TOP - 5, str(tick), ' text-anchor="middle"')]
    y = TOP
    for title, part in parts.items():
        y += PITCH
        shapes.append(text(10, y - 4, title, bold))
        for outcome in part:
            y += PITCH
            shapes += [text(LEFT - 8, y - 4, outcome.row.name, ' text-anchor="end"'),
                       f'<path d="M{LEFT} {y - 8}h{SPAN}" stroke="#eee"/>',
                       *(dot(place(outcome.ratio(peer)), y - 8, peer) for peer in outcome.peers)]
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + SPAN + 20}" '
            f'height="{bottom + 10}" font-family="sans-serif" font-size="12">\n'
            + "\n".join(shapes) + "\n</svg>\n")
