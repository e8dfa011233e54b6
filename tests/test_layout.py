"""Imports run down the layout, never up or sideways within a line."""

import ast
from pathlib import Path

import pytest

import sidelight

PACKAGE = Path(sidelight.__file__).parent
LAYOUT = [
    ["__main__"],
    ["cli"],
    ["web"],
    ["evaluation", "estimators", "demo"],
    ["pictures"],
    ["retrieval", "watching"],
    ["models"],
    ["batch"],
    ["features", "rendering"],
    ["io"],
    ["photo"],
    ["light", "runtime", "wording"],
    ["arrays", "errors"],
]
DEPTH = {part: depth for depth, line in enumerate(LAYOUT) for part in line}
SOURCES = sorted(path for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py")


def part_of(source):
    return source.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imported_names(code):
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module or ''}.{alias.name}" for alias in node.names)


def imports_against_the_layout(part, code):
    """Relative imports and the top-level exports count too, since either could hide any dependency."""
    allowed = {part, "__version__", *(other for other in DEPTH if DEPTH[other] > DEPTH[part])}
    ours = [name for name in imported_names(code) if name.split(".")[0] in ("sidelight", "")]
    return [name for name in ours if name.removeprefix("sidelight.").split(".")[0] not in allowed]


def test_every_part_has_its_place():
    assert {part_of(source) for source in SOURCES} == set(DEPTH)


def test_imports_run_down():
    found = {
        str(source.relative_to(PACKAGE)): imports_against_the_layout(part_of(source), source.read_text("utf-8"))
        for source in SOURCES
    }
    assert {source: names for source, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "code",
    [
        "from sidelight.cli import main",
        "from sidelight import retrieval",
        "def late():\n    import sidelight.retrieval.index",
        "from sidelight import Index",
        "import sidelight",
        "from ..web import app",
    ],
)
def test_an_import_up_or_sideways_is_noticed(code):
    assert imports_against_the_layout("models", code)


def test_only_the_command_line_prints():
    printers = {
        part_of(source)
        for source in SOURCES
        if {"rich", "typer"} & {name.split(".")[0] for name in imported_names(source.read_text("utf-8"))}
        or any(getattr(node, "id", None) == "print" for node in ast.walk(ast.parse(source.read_bytes())))
    }
    assert printers == {"cli"}
