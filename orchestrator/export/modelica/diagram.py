"""Lays out the diagram of `System`.

The components stand on a staircase, so that a level line from any port meets no other component.
"""

from contactor_hil.fmus.modelica.icons import COLOURS, Point, placement
from contactor_hil.fmus.modelica.syntax import literal

_HALF = 50
_COLUMN, _ROW = 190, 150
_LANE, _LANES = 3, 10


class Diagram:
    """Places for components, which count from zero, and for the lines between them."""

    def __init__(self, count: int) -> None:
        self.left, self.right = -_COLUMN, _COLUMN * count
        self._bottom = -_ROW * count
        self._lines = 0
        self._loose = 0

    def component(self, index: int) -> str:
        return placement(self.point(index, (0, 0)), _HALF)

    def point(self, index: int, on_icon: Point) -> Point:
        x, y = (c * _HALF / 100 for c in on_icon)
        return _COLUMN * index + x, y - _ROW * index

    def loose_input(self) -> Point:
        """A place on the left edge for an input that has no line to a port."""
        self._loose += 1
        return self.left, _HALF + 20 + 10 * self._loose

    def line(self, points: list[Point], kind: str) -> str:
        rounded = ", ".join(literal((round(x, 1), round(y, 1))) for x, y in points)
        return f" annotation(Line(points={{{rounded}}}, color={literal(COLOURS[kind])}))"

    def route(self, start: Point, end: Point) -> list[Point]:
        """Goes from an output to an input, in a lane of its own."""
        self._lines += 1
        lane = 8 + _LANE * (self._lines % _LANES)
        if start[0] < end[0]:
            return [start, (end[0] - lane, start[1]), (end[0] - lane, end[1]), end]
        above = -_ROW * round(-end[1] / _ROW) + _HALF + 8 + lane
        out, back = start[0] + lane, end[0] - lane
        return [start, (out, start[1]), (out, above), (back, above), (back, end[1]), end]

    def frame(self) -> str:
        top = _ROW + 10 * self._loose
        corners = f"{literal((self.left, self._bottom))}, {literal((self.right, top))}"
        return f"Diagram(coordinateSystem(extent={{{corners}}}))"
