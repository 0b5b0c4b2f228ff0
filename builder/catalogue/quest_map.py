"""Convert a Quest's map to SVG paths and labels, to scale. Lengths are in tenths of an inch."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from rules.records import Marker, Quest, Zone

UNITS_PER_INCH = 10
MARGIN = 32  # Space for the dimension lines.
MARKER_RADIUS = 30 / 25.4 * UNITS_PER_INCH / 2  # Of a 30 mm marker.
CHARACTER_WIDTH = 6.5  # Approximate. Used to keep a label inside the field.
LINE_HEIGHT = 14


@dataclass(frozen=True)
class MapShape:
    kind: str  # A key of `PRINT_COLOURS`.
    path: str

    @property
    def paint(self) -> tuple[str, str]:
        return PRINT_COLOURS[self.kind]


@dataclass(frozen=True)
class MapLabel:
    text: str
    x: int
    y: int
    strong: bool = False


@dataclass(frozen=True)
class MapDrawing:
    view_box: str
    shapes: list[MapShape]
    labels: list[MapLabel]


# Fill and stroke in PDFs, where CSS does not apply to an SVG. quest_map.css styles the screen.
PRINT_COLOURS = {
    "ground": ("none", "#1d1813"),
    "grid": ("none", "#e4ded2"),
    "halfway": ("none", "#999"),
    "side-1": ("#dfe5f6", "#33499e"),
    "side-2": ("#f6e9c8", "#855c00"),
    "area": ("none", "#555"),
    "range": ("none", "#9a3f14"),
    "measure": ("none", "#555"),
    "objective": ("#9a3f14", "#9a3f14"),
    "intrigue": ("#fff", "#9a3f14"),
    "cache": ("#9a3f14", "#9a3f14"),
    "hostile": ("#1d1813", "#1d1813"),
}


def draw_quest_map(quest: Quest) -> MapDrawing:
    width, height = quest.width * UNITS_PER_INCH, quest.height * UNITS_PER_INCH
    lines = [f"M{x} 0V{height}" for x in range(6 * UNITS_PER_INCH, width, 6 * UNITS_PER_INCH)]
    lines += [f"M0 {y}H{width}" for y in range(6 * UNITS_PER_INCH, height, 6 * UNITS_PER_INCH)]
    drawing = MapDrawing(
        f"{-MARGIN} -4 {width + MARGIN + 4} {height + MARGIN}",
        [MapShape("grid", "".join(lines))],
        [],
    )
    drawing.shapes.append(MapShape("halfway", f"M0 {height / 2:g}H{width}"))
    for zone in sorted(quest.zones, key=lambda zone: not zone.side):
        _draw_zone(drawing, zone)
    drawing.shapes.append(MapShape("ground", f"M0 0H{width}V{height}H0Z"))
    for marker in quest.markers:
        _draw_marker(drawing, marker, width, height)
    _draw_dimension_lines(drawing, quest)
    return drawing


def format_inches(length: float) -> str:
    return f'{round(length, 2):g}"'


def _draw_zone(drawing: MapDrawing, zone: Zone) -> None:
    x, y, radius = zone.x * UNITS_PER_INCH, zone.y * UNITS_PER_INCH, zone.radius * UNITS_PER_INCH
    if zone.shape == "quarter-circle":
        delta_x, delta_y = (-radius if edge else radius for edge in (x, y))
        clockwise = int(delta_x * delta_y > 0)
        path = (
            f"M{x:g} {y:g}h{delta_x:g}A{radius:g} {radius:g} 0 0 {clockwise} {x:g} {y + delta_y:g}Z"
        )
        centre = round(x + delta_x * 0.44), round(y + delta_y * 0.4)
        name = f"Zone {zone.side}" if zone.side else zone.name
        drawing.labels.append(
            MapLabel(f"radius {format_inches(zone.radius)}", centre[0], centre[1] + LINE_HEIGHT)
        )
    else:
        delta_x, delta_y = zone.width * UNITS_PER_INCH, zone.height * UNITS_PER_INCH
        path = f"M{x:g} {y:g}h{delta_x:g}v{delta_y:g}h{-delta_x:g}Z"
        centre = round(x + delta_x / 2), round(y + delta_y / 2 + 4)
        name = f"{zone.name} {zone.side or ''}".strip()
    drawing.shapes.append(MapShape(f"side-{zone.side}" if zone.side else "area", path))
    drawing.labels.append(MapLabel(name, *centre, strong=bool(zone.side)))


def _draw_marker(drawing: MapDrawing, marker: Marker, width: int, height: int) -> None:
    """Add `marker` (a point on the map), its label and a circle of its `radius` to `drawing`.

    `width` and `height` are the map's, in tenths of an inch. The label goes below the marker if it
    fits, or else above. For the kind "hostile" (a non-player enemy), above is preferred, so that
    the label does not overlap the nearby marker that the enemy guards.
    """
    x, y, radius = (
        marker.x * UNITS_PER_INCH,
        marker.y * UNITS_PER_INCH,
        marker.radius * UNITS_PER_INCH,
    )
    outlines = {
        "cache": f"M{x - 6:g} {y - 6:g}h12v12h-12Z",
        "hostile": f"M{x:g} {y - 9:g}l9 9l-9 9l-9 -9Z",
    }
    name, clearance = f"{marker.name} {marker.side or ''}".strip(), 8.0
    if radius:
        drawing.shapes.append(MapShape("range", _make_circle_path(x, y, radius)))
    if radius >= 4 * UNITS_PER_INCH:
        drawing.shapes.append(MapShape("measure", f"M{x:g} {y:g}h{radius:g}"))
        drawing.labels.append(
            MapLabel(format_inches(marker.radius), round(x + radius / 2), round(y - 4))
        )
    elif radius:
        name, clearance = f"{name} ({format_inches(marker.radius)})", max(clearance, radius)
    drawing.shapes.append(
        MapShape(marker.kind, outlines.get(marker.kind) or _make_circle_path(x, y, MARKER_RADIUS))
    )
    y_above, y_below = y - clearance - 6, y + clearance + LINE_HEIGHT - 1
    is_label_above = y_below > height - 2 or (marker.kind == "hostile" and y_above > LINE_HEIGHT)
    half_label_width = min(len(name) * CHARACTER_WIDTH / 2 + 3, width / 2)
    label_x = min(max(x, half_label_width), width - half_label_width)
    drawing.labels.append(
        MapLabel(name, round(label_x), round(y_above if is_label_above else y_below), True)
    )


def _make_circle_path(x: float, y: float, radius: float) -> str:
    half_arc = f"A{radius:g} {radius:g} 0 0 0"
    return f"M{x - radius:g} {y:g}{half_arc} {x + radius:g} {y:g}{half_arc} {x - radius:g} {y:g}Z"


def _draw_dimension_lines(drawing: MapDrawing, quest: Quest) -> None:
    """Add labelled dimension lines to `drawing`, along the map's bottom and left edges.

    They give the distances between consecutive map edges, edges of rectangular zones, and centres
    of markers that are not `approximate`.
    """
    rectangles = [zone for zone in quest.zones if zone.shape == "rectangle"]
    features: list[Zone | Marker] = [*rectangles, *(m for m in quest.markers if not m.approximate)]
    xs = [feature.x for feature in features] + [
        rectangle.x + rectangle.width for rectangle in rectangles
    ]
    ys = [feature.y for feature in features] + [
        rectangle.y + rectangle.height for rectangle in rectangles
    ]
    bottom = quest.height * UNITS_PER_INCH + 8
    for start, end in _iter_intervals(xs, quest.width):
        path = f"M{start:g} {bottom - 4}v8m0 -4H{end:g}m0 -4v8"
        drawing.shapes.append(MapShape("measure", path))
        drawing.labels.append(
            MapLabel(
                format_inches((end - start) / UNITS_PER_INCH),
                round((start + end) / 2),
                bottom + LINE_HEIGHT,
            )
        )
    for start, end in _iter_intervals(ys, quest.height):
        drawing.shapes.append(MapShape("measure", f"M-11 {start:g}h8m-4 0V{end:g}m-4 0h8"))
        drawing.labels.append(
            MapLabel(
                format_inches((end - start) / UNITS_PER_INCH), -20, round((start + end) / 2) + 4
            )
        )


def _iter_intervals(coordinates: Iterable[float], length: int) -> Iterable[tuple[float, float]]:
    return pairwise(
        sorted({coordinate * UNITS_PER_INCH for coordinate in (0, *coordinates, length)})
    )
