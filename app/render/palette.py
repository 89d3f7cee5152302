"""The colours of charts, for both renderers."""

from engine.charts import Colour

COLOURS: dict[Colour, str] = {
    "navy": "#12436D",
    "teal": "#28A197",
    "plum": "#801650",
    "orange": "#F46A25",
    "grey": "#6B7A89",
    "pale": "#7F96AD",
    "ink": "#16202A",
    "red": "#B3261E",
    "amber": "#9A5B00",
    "green": "#1B6E3C",
}
# Text needs more contrast than marks do.
TEXT_COLOURS = COLOURS | {"teal": "#14756D", "orange": "#B8460B", "grey": "#55626F", "pale": "#55626F"}
GRID, AXIS, MUTED = "#E9EDF1", "#B9C3CD", "#44515E"
HEAT = (COLOURS["teal"], "#FFFFFF", "#C0558E")
BAND_OPACITY, ZONE_OPACITY, FADED_OPACITY = 0.14, 0.11, 0.35


def tint(colour: str, opacity: float) -> str:
    """As it looks on white."""
    return "#" + bytes(round(255 - opacity * (255 - part)) for part in bytes.fromhex(colour[1:])).hex()
