"""The chart of headline figures, as SVG."""

from collections.abc import Mapping
from html import escape

from benchmark.table import NAMES, OURS, Row, Table, number

# Title, section and row. Less is better in all of them.
PANELS = (
    ("CPU per GET, pipeline 32", "speed", "GET, pipeline 32: CPU"),
    ("CPU per SET EX, pipeline 32", "speed", "SET EX, pipeline 32: CPU"),
    ("CPU per SET while evicting", "eviction", "SET while evicting, allkeys-lru: CPU"),
    ("Memory per key, 1M keys", "memory", "memory per key at 1M keys"),
    ("Misses, Zipf with scans, room for 10%", "misses", "Zipf with scans at 10%: misses"),
    ("GET p99.9 while 1M keys expire", "pauses", "GET p99.9 while 1M keys expire"),
)
SECTIONS = {section for _, section, _ in PANELS}

COLUMNS = 2
PANEL_WIDTH, PANEL_HEIGHT, MARGIN = 380, 112, 20
NAME_WIDTH, BAR_WIDTH, BAR_HEIGHT, BAR_PITCH = 66, 210, 16, 22

# The chart brings its own background, so it is readable even if the page's theme is not the
# system's.
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title { font-weight: 600 }
.card { fill: #ffffff } .ours { fill: #0969da } .peer { fill: #9aa4af }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 }
  .card { fill: #0d1117 } .ours { fill: #4493f8 } .peer { fill: #656c76 }
}
"""


def draw(tables: Mapping[str, Table]) -> str:
    width = COLUMNS * PANEL_WIDTH + MARGIN
    height = len(PANELS) // COLUMNS * PANEL_HEIGHT + 2 * MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img">',
        "<title>cachesrv beside Redis and Valkey</title>",
        f"<style>{STYLE}</style>",
        f'<rect class="card" width="{width}" height="{height}" rx="8"/>',
    ]
    for index, (title, section, label) in enumerate(PANELS):
        x, y = MARGIN + index % COLUMNS * PANEL_WIDTH, MARGIN + index // COLUMNS * PANEL_HEIGHT
        lines.append(f'<g transform="translate({x} {y})">')
        lines += _panel(title, tables[section].rows[label])
        lines.append("</g>")
    lines.append(f'<text x="{MARGIN}" y="{height - 14}">Shorter is better.</text>')
    return "\n".join([*lines, "</svg>", ""])


def _panel(title: str, row: Row) -> list[str]:
    lines = [f'<text class="title" y="12">{escape(title)}</text>']
    longest = max(map(row.median, NAMES))
    for index, name in enumerate(NAMES):
        top = 24 + index * BAR_PITCH
        length = round(BAR_WIDTH * row.median(name) / longest)
        figure = escape(f"{number(row.median(name))} {row.unit}")
        lines += [
            f'<text y="{top + 13}">{name}</text>',
            f'<rect class="{"ours" if name == OURS else "peer"}" x="{NAME_WIDTH}" y="{top}" '
            f'width="{length}" height="{BAR_HEIGHT}" rx="2"/>',
            f'<text x="{NAME_WIDTH + length + 6}" y="{top + 13}">{figure}</text>',
        ]
    return lines
