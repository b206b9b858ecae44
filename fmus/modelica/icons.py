"""How a block looks in a diagram: a box with inputs on the left and outputs on the right."""

from typing import NamedTuple

from .syntax import literal, string

Point = tuple[float, float]
# Those of the standard library's signals.
COLOURS = {"Real": (0, 0, 127), "Integer": (255, 127, 0), "Boolean": (255, 0, 255)}
_PORT_SIZE = 4


class Port(NamedTuple):
    """A connector on an icon, which reaches from -100 to 100 each way."""

    name: str
    point: Point


def ports_on(side: str, names: list[str]) -> list[Port]:
    x = (100 + _PORT_SIZE) * (-1 if side == "Input" else 1)
    return [
        Port(name, (x, round(100 - 200 * (position + 0.5) / len(names), 1)))
        for position, name in enumerate(names)
    ]


def extent(centre: Point, half: float = _PORT_SIZE) -> str:
    corners = (tuple(round(c + side, 1) for c in centre) for side in (-half, half))
    return f"extent={{{', '.join(map(literal, corners))}}}"


def placement(centre: Point, half: float = _PORT_SIZE, on_icon: Point | None = None) -> str:
    icon = f", iconTransformation({extent(on_icon)})" if on_icon else ""
    return f" annotation(Placement(transformation({extent(centre, half)}){icon}))"


def icon(ports: list[Port]) -> str:
    shapes = [
        "Rectangle(extent={{-100, -100}, {100, 100}}, fillColor={245, 245, 245}, "
        "fillPattern=FillPattern.Solid)",
        'Text(extent={{-100, 105}, {100, 130}}, textString="%name")',
    ]
    for name, (x, y) in ports:
        left, alignment = (-96, "Left") if x < 0 else (4, "Right")
        corners = f"{literal((left, round(y - 3, 1)))}, {literal((left + 92, round(y + 3, 1)))}"
        shapes.append(
            f"Text(extent={{{corners}}}, textString={string(name)}, "
            f"horizontalAlignment=TextAlignment.{alignment})"
        )
    return f"Icon(graphics={{{', '.join(shapes)}}})"


def connector(kind: str, side: str) -> str:
    colour = literal(COLOURS[kind])
    shape = (
        "graphics={Polygon(points={{-100, 100}, {100, 0}, {-100, -100}, {-100, 100}}, "
        f"lineColor={colour}, fillColor={colour if side == 'Input' else '{255, 255, 255}'}, "
        "fillPattern=FillPattern.Solid)}"
    )
    looks = f"annotation(Icon({shape}), Diagram({shape}))"
    return f"connector {kind}{side} = {side.lower()} {kind} {looks};"
