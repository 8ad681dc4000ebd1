"""Write the lists at the end of docs/c-api.md, from the sources of the C API."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYER = ROOT / "runtime/onnxlight/c_api"
PAGE = ROOT / "docs/c-api.md"
HEADING = "## The entries\n"
# Each group's macros, and what the page says of it.
GROUPS = {
    "served": ("SERVE|SERVE_RELEASE", "Served"),
    "accepted": ("ACCEPT|ACCEPT_CHECKED", "Accepted, since they only tune onnxruntime"),
    "providers": (
        "NO_PROVIDER|NO_PROVIDER_RELEASE|NO_PROVIDER_CHECKED",
        "Failing as in an onnxruntime for the CPU alone",
    ),
    "tables": ("LACKING_TABLE", "Giving a table whose entries are all not implemented"),
    "lacking": (None, "Not implemented"),
}


def groups() -> dict[str, list[str]]:
    """Return the names of each group, in the order of the table."""
    slots = (LAYER / "generated/slots.inc").read_text() + (LAYER / "newer_slots.inc").read_text()
    names = re.findall(r"^SLOT\(.+?, (\w+),", slots, re.M)
    code = "".join(path.read_text() for path in LAYER.rglob("*.cc"))
    group_of = {
        name: group
        for group, (macros, _) in GROUPS.items()
        if macros
        for name in re.findall(rf"^ +(?:{macros})\((\w+)", code, re.M)
    }
    return {
        group: [name for name in names if group_of.get(name, "lacking") == group]
        for group in GROUPS
    }


def refused_keys() -> dict[str, str]:
    """Return each config key that sessions refuse, with the one value that they accept."""
    rules = (ROOT / "runtime/onnxlight/workbench/hosted/config_rules.cc").read_text()
    return dict(re.findall(r'^ +\{"([\w.]+)", "(\w+)"\},$', rules, re.M))


def paragraph(title: str, items: list[str]) -> str:
    return textwrap.fill(
        f"**{title}** ({len(items)}): {', '.join(items)}.", 110, break_on_hyphens=False
    )


def listing() -> str:
    """Return the end of the page."""
    parts = [HEADING + "\n`tools/scripts/make_c_api_page.py` writes these lists from the code."]
    for group, names in groups().items():
        parts.append(paragraph(GROUPS[group][1], [f"`{name}`" for name in names]))
    keys = [f"`{key}` (`{value}`)" for key, value in refused_keys().items()]
    parts.append(paragraph("Config keys that are refused, but for the value shown", keys))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text().split(HEADING)[0] + listing())
