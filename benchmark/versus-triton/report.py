"""Markdown tables, and a chart as text and as SVG."""

from collections.abc import Sequence

# A label, our cycles as a share of Triton's, and the target for that.
Bar = tuple[str, float, float]


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "".join("| " + " | ".join(map(str.ljust, line, widths)) + " |\n" for line in lines)


def text_chart(bars: Sequence[Bar]) -> str:
    full = 40
    width = max(len(label) for label, _, _ in bars)
    lines = [f"{'':{width}} {'Triton':>{full + 1}}"]
    for label, ratio, _ in bars:
        bar = ("#" * min(round(full * ratio), 2 * full)).ljust(full)
        lines.append(f"{label:{width}} {bar[:full]}|{bar[full:]} {ratio:.2f}")
    return "\n".join(lines) + "\n"


def svg_chart(bars: Sequence[Bar]) -> str:
    left, top, pitch, span = 290, 50, 22, 420
    unit = span / max(1.1, *(ratio for _, ratio, _ in bars))
    bottom = top + pitch * len(bars)
    shapes = [
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20" font-weight="bold">Modelled cycles relative to Triton\'s best '
        "variant. Shorter is better; ticks are the targets.</text>",
    ]
    for index, (label, ratio, target) in enumerate(bars):
        y = top + pitch * index
        shapes += [
            f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{label}</text>',
            f'<rect x="{left}" y="{y}" width="{unit * ratio:.1f}" height="16" fill="#4878a8"/>',
            f'<path d="M{left + unit * target:.1f} {y - 1}v18" stroke="#e08020" stroke-width="2"/>',
            f'<text x="{left + 4}" y="{y + 13}" fill="white">{ratio:.2f}</text>',
        ]
    shapes += [
        f'<path d="M{left + unit:.1f} {top - 6}V{bottom}" stroke="black" stroke-dasharray="3"/>',
        f'<text x="{left + unit:.1f}" y="{top - 10}" text-anchor="middle">Triton</text>',
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + span + 20}" '
        f'height="{bottom + 10}" font-family="sans-serif" font-size="13">\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )
