"""The geometry of a chart, for a template to write as SVG. Floats place the marks; no float is ever printed."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from highvram.web.public.display.series import AXES, Plot, Series, plots
from records.domain import display
from records.domain.comparability import is_exact
from records.domain.records import Record

WIDTH, HEIGHT = 420, 260
LEFT, RIGHT, TOP, BOTTOM = 52, 400, 26, 218
MAX_CHARTS = 6
# A circle, a square, a triangle, a diamond and a wedge, so that colour alone never tells series apart.
_SHAPES = (
    "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
    "M-4-4h8v8h-8z",
    "M0-5.5 5 4h-10z",
    "M0-5.5 5.5 0 0 5.5-5.5 0z",
    "M0 5.5 5-4h-10z",
)


class Tick(NamedTuple):
    at: float
    text: str


class Mark(NamedTuple):
    x: float
    y: float
    y_high: float | None
    exact: bool
    text: str


class Line(NamedTuple):
    name: str
    shape: str
    path: str
    marks: list[Mark]


class Chart(NamedTuple):
    title: str
    subject: str
    axis: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    lines: list[Line]
    has_inexact: bool
    box: dict[str, int] = {"w": WIDTH, "h": HEIGHT, "left": LEFT, "right": RIGHT, "bottom": BOTTOM}


class _Scale:
    """Linear, and always from zero, so that a small change looks small."""

    def __init__(self, largest: float, start: int, end: int) -> None:
        rough = (largest or 1) / 5
        power = Decimal(10) ** math.floor(math.log10(rough))
        self.step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
        self.steps = max(1, math.ceil(largest / float(self.step)))
        self.start, self.end = start, end

    def place(self, value: float) -> float:
        return round(self.start + (self.end - self.start) * value / float(self.step * self.steps), 1)

    def ticks(self) -> list[Tick]:
        values = (self.step * number for number in range(self.steps + 1))
        return [Tick(self.place(float(value)), _short(value)) for value in values]


def _short(value: Decimal) -> str:
    if value >= 10**9 or 0 < value < Decimal("0.001"):
        return f"{value.normalize():e}"
    for size, letter in ((10**6, "M"), (10**3, "k")):
        if value >= size:
            return f"{(value / size).normalize():f}{letter}"
    return f"{value.normalize():f}"


def _line(series: Series, shape: str, across: _Scale, up: _Scale) -> Line:
    marks = []
    for length, record in series.points:
        content = record.content
        high = up.place(float(content["value_high"])) if content["value_high"] else None
        text = f"{length:,} tokens: {display.figure(content)}"
        marks.append(
            Mark(across.place(length), up.place(float(content["value"])), high, is_exact(content), text)
        )
    # A line through a bound or a range, or through two figures at one length, would claim more than was reported.
    lengths = [length for length, record in series.points if is_exact(record.content)]
    joined = [mark for mark in marks if mark.exact] if len(set(lengths)) == len(lengths) > 1 else []
    return Line(series.name, shape, " ".join(f"{mark.x},{mark.y}" for mark in joined), marks)


def _chart(plot: Plot) -> Chart:
    points = [(length, record.content) for series in plot.series for length, record in series.points]
    across = _Scale(max(length for length, _ in points), LEFT, RIGHT)
    up = _Scale(max(float(content["value_high"] or content["value"]) for _, content in points), BOTTOM, TOP)
    return Chart(
        f"{display.metric(points[0][1]['metric'])} against {AXES[plot.axis].lower()}",
        plot.subject,
        f"{AXES[plot.axis]} (tokens)",
        across.ticks(),
        up.ticks(),
        [_line(series, shape, across, up) for series, shape in zip(plot.series, _SHAPES, strict=False)],
        not all(is_exact(content) for _, content in points),
    )


def charts(records: Sequence[Record]) -> list[Chart]:
    return [_chart(plot) for plot in plots(records)[:MAX_CHARTS]]
