"""`demo`, `render` and `evaluate`: making photos to try the methods on, and measuring how they do."""

from collections.abc import Iterable
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sidelight.cli.options import Collection, FormatOption
from sidelight.cli.outputs import check_output
from sidelight.cli.tables import Format, emphasised, print_records, print_table, write
from sidelight.cli.terminal import Job, say
from sidelight.io.names import printable

if TYPE_CHECKING:
    from sidelight.pictures.tables import Table

NOTE_WIDTH = 100


def demo(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Where to leave the files.")] = Path("sidelight-demo"),
) -> None:
    """Render some surfaces, then train, classify and search. Needs no photos."""
    from sidelight.demo import run_demo

    with Job("Working") as job:
        result = run_demo(folder, progress=job.progress)
    _print_tables(result.tables)
    write(f"The result is drawn in {printable(result.picture)}. Try next:\n")
    for command in result.commands:
        write(f"  {printable(command)}\n")


def render(
    material: Annotated[
        str, Argument(metavar="MATERIAL", help="A folder of PBR maps, or a built-in surface such as rock or weave.")
    ],
    output: Annotated[Path, Option("-o", "--output", metavar="FOLDER", help="Gets a subfolder for the material.")],
    lights: Annotated[str, Option(metavar="ring|bonn|FILE", help="A built-in rig, or a light file.")] = "ring",
    size: Annotated[int, Option(metavar="PIXELS", help="The side of a built-in surface.")] = 512,
    seed: Annotated[int, Option(metavar="N", min=0, help="Another seed gives another surface of the kind.")] = 0,
    shadows: Annotated[bool, Option(help="Whether the relief casts shadows.")] = True,
    gloss: Annotated[
        float | None, Option(metavar="0..1", min=0, max=1, help="Strength of highlights, if not the material's own.")
    ] = None,
    noise: Annotated[float, Option(metavar="LEVELS", min=0, help="Sensor noise, in grey levels of 255.")] = 1.0,
) -> None:
    """Draw a material under many lights, as photos to train on."""
    from sidelight.rendering.folders import render_folder

    with Job("Rendering") as job:
        written = render_folder(
            material,
            output,
            lights,
            size=size,
            seed=seed,
            shadows=shadows,
            gloss=gloss,
            noise=noise,
            progress=job.progress,
        )
    say(f"Wrote the photos and their lights to {written}")


def evaluate(
    folder: Collection,
    protocol: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="held-out-lights, held-out-pieces, tilt-sweep, top-lit or one-reference. May be repeated.",
        ),
    ] = None,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help="A classifier or a search method. May be repeated.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="HTML", help="Also write the tables and figures as a page.")] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Measure how well each method does on your photos."""
    from sidelight.evaluation import run

    check_output(report, [folder], [".html", ".htm"])
    with Job("Evaluating") as job:
        evaluation = run.evaluate(folder, protocol, method, progress=job.progress, on_skip=job.skip)
    if report:
        from sidelight.evaluation.report import write_report

        write_report(evaluation, report)
    if form is Format.TABLE:
        _print_tables(evaluation.tables)
    else:
        records = [record for table in evaluation.tables for record in table.records()]
        print_records(records, list({column: None for record in records for column in record}), form)
    for name, reason in evaluation.left_out.items():
        say(f"Left out {name}: {reason}")
    job.finish()


def _print_tables(tables: Iterable["Table"]) -> None:
    for table in tables:
        write(f"{emphasised(printable(table.title))}\n")
        print_table(table.headings, rows := table.rows[: table.shown])
        if hidden := len(table.rows) - len(rows):
            write(f"and {hidden} more; --format csv lists them all\n")
        write("\n".join([*wrap(printable(table.note), NOTE_WIDTH), "\n"]))
