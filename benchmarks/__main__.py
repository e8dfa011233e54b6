"""Run sections of the benchmarks, each in a process of its own, and rewrite their parts of the page."""

import argparse
import ast
import platform
import re
import subprocess
import sys
from datetime import date
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from sidelight.runtime.cores import count_cores

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "benchmarks.md"
INTRODUCTION = """# Benchmarks

`python -m benchmarks [SECTION...]` measures these figures and writes this page. It reads the public data sets from
`$SIDELIGHT_DATA`, or from `../shared/data` beside the checkout. Neither paper's own photos are available, so nothing
here reproduces a paper's numbers. One FFT, the unit of speed, is `scipy.fft.rfft2` of a 512² float32 array, timed in
the same run.

The sections on real photographs come first, then those on renders, then speed.
"""
PART = re.compile(r"<!-- section: (\w+) -->\n(.*?)(?=<!-- section: |\Z)", re.DOTALL)


def sections() -> dict[str, str]:
    """Each module that defines `run`, with the first line of its docstring. None is imported, as some load torch."""
    found = {}
    for path in sorted(HERE.glob("[a-z]*.py")):
        module = ast.parse(path.read_text("utf-8"))
        if any(isinstance(node, ast.FunctionDef) and node.name == "run" for node in module.body):
            found[path.stem] = (ast.get_docstring(module) or path.stem).splitlines()[0].rstrip(".")
    return found


def machine() -> str:
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "numba"))
    processor = model[1] if model else platform.machine()
    return f"{processor}, {count_cores()} cores, {platform.system()}, Python {platform.python_version()}, {libraries}"


def measure(section: str, output: Path) -> None:
    """Run one section in this process, showing each table as it comes."""
    with output.open("w", encoding="utf-8") as file:
        for table in import_module(f"benchmarks.{section}").run():
            print(table.markdown(), flush=True)
            print(table.markdown(), file=file)


def rewrite(page: Path, section: str, text: str) -> None:
    """Replace one section's part of the page, or add it. The other parts keep their figures and their order."""
    parts = dict(PART.findall(page.read_text("utf-8"))) if page.exists() else {}
    parts[section] = text
    titles = sections()
    kept = [name for name in parts if name in titles]
    contents = "".join(f"- [{titles[name]}](#{name})\n" for name in kept)
    body = "\n".join(f"<!-- section: {name} -->\n{parts[name].strip()}\n" for name in kept)
    page.parent.mkdir(exist_ok=True)
    page.write_text(f"{INTRODUCTION}\n{contents}\n{body}", "utf-8")


def main() -> int:
    titles = sections()
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"by default all: {', '.join(titles)}")
    parser.add_argument("--page", type=Path, default=PAGE, help="the page to rewrite (default: docs/benchmarks.md)")
    parser.add_argument("--measure-into", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in titles]:
        parser.error(f"there is no section {unknown[0]!r}; choose from {', '.join(titles)}")
    if arguments.measure_into:
        measure(arguments.sections[0], arguments.measure_into)
        return 0

    failed = []
    for section in arguments.sections or titles:
        print(f"## {titles[section]}\n", flush=True)
        with TemporaryDirectory() as folder:
            tables = Path(folder) / "tables.md"
            command = [sys.executable, "-m", "benchmarks", section, "--measure-into", str(tables)]
            if subprocess.run(command, cwd=HERE.parent).returncode:
                failed.append(section)
                continue
            heading = f'## <a id="{section}"></a>{titles[section]}'
            stamp = f"`python -m benchmarks {section}`, {date.today()}, on {machine()}."
            rewrite(arguments.page, section, f"{heading}\n\n{stamp}\n\n{tables.read_text('utf-8')}")
    if failed:
        print(f"These failed, and their parts of the page are unchanged: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
