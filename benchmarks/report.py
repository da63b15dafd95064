"""The table and the chart."""

import math
import re
from dataclasses import dataclass, field
from html import escape
from pathlib import Path


@dataclass
class Row:
    work: str
    ours: float
    tensorflow: float
    target: float | None = None  # As a ratio to TensorFlow.
    others: dict[str, float] = field(default_factory=dict)
    is_memory: bool = False

    @property
    def ratio(self) -> float:
        return self.ours / self.tensorflow

    def show(self, amount: float) -> str:
        if self.is_memory:
            return f"{amount / 1e6:.0f} MB"
        unit, scale = ("s", 1) if amount >= 1 else ("ms", 1e3) if amount >= 1e-3 else ("us", 1e6)
        return f"{amount * scale:.3g} {unit}"


def table(rows: list[Row]) -> str:
    others = list(dict.fromkeys(name for row in rows for name in row.others))
    lines = [["Work", "opwright", "TensorFlow", "Ratio", "Target", *others], ["---"] * (5 + len(others))]
    for row in rows:
        target = "" if row.target is None else f"{row.target:g}x" + (", **missed**" if row.ratio > row.target else "")
        rest = [
            f"{row.show(row.others[n])} ({row.others[n] / row.tensorflow:.2f}x)" if n in row.others else ""
            for n in others
        ]
        lines.append([row.work, row.show(row.ours), row.show(row.tensorflow), f"{row.ratio:.2f}x", target, *rest])
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def chart(rows: list[Row]) -> str:
    """One bar per row, from TensorFlow's line to ours, on a logarithmic scale."""
    height, centre = 24 * len(rows) + 50, 640

    def x_of(ratio: float) -> int:
        return round(centre + 45 * math.log2(min(max(ratio, 1 / 40), 8)))

    parts = [f'<rect width="860" height="{height}" fill="white"/>']
    for index, row in enumerate(rows):
        y, end = 24 * index + 30, x_of(row.ratio)
        colour = "#2a7f62" if row.ratio <= 1 else "#c2571a"
        parts.append(f'<text x="10" y="{y + 13}">{escape(row.work)}</text>')
        parts.append(f'<rect x="{min(centre, end)}" y="{y}" width="{abs(end - centre)}" height="17" fill="{colour}"/>')
        parts.append(f'<text x="800" y="{y + 13}">{row.ratio:.2f}x</text>')
        if row.target is not None:
            parts.append(f'<rect x="{x_of(row.target) - 1}" y="{y - 2}" width="2" height="21"/>')
    parts.append(f'<rect x="{centre}" y="24" width="1" height="{height - 40}" fill="gray"/>')
    parts.append(
        f'<text x="{centre}" y="16" text-anchor="middle">less than TensorFlow | more; ticks are targets</text>'
    )
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 860 {height}" font-family="sans-serif" font-size="13">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])


def replace_section(page: Path, content: str) -> None:
    pattern = r"(?s)(?<=<!-- make bench -->\n).*(?=<!-- end -->)"
    page.write_text(re.sub(pattern, lambda _: content, page.read_text(encoding="utf-8")), encoding="utf-8")
