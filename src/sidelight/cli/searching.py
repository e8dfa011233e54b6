"""`index`, `search`, `features` and `serve`."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sidelight.cli.options import (
    AllFilesOption,
    FormatOption,
    IndexOption,
    Library,
    MaskOption,
    MethodOption,
    Photos,
    RegionOption,
    SchedulerOption,
)
from sidelight.cli.outputs import PICTURE_FORMATS, check_output, save_picture
from sidelight.cli.tables import Format, csv_line, print_records
from sidelight.cli.terminal import Job, say
from sidelight.errors import CollectionError
from sidelight.io.files import atomic_write
from sidelight.io.folders import expand
from sidelight.io.names import counted, printable

if TYPE_CHECKING:
    from sidelight.arrays import Floats
    from sidelight.retrieval.index import Match

DEFAULT_METHOD = "signature"
MATCH_COLUMNS = ("query", "rank", "path", "distance", "similarity", "close")
GAUGE_CELLS = 10


def index(
    folder: Library,
    method: MethodOption = DEFAULT_METHOD,
    index_path: IndexOption = None,
    scheduler: SchedulerOption = None,
    all_files: AllFilesOption = False,
    form: FormatOption = Format.TABLE,
) -> None:
    """Build or refresh the search index of a folder."""
    from sidelight.retrieval.index import Index

    library = Index.open(folder, method, index_path, all_files=all_files)
    with Job("Indexing") as job:
        changes = asdict(library.update(progress=job.progress, on_skip=job.skip, scheduler=scheduler))
    print_records([changes], list(changes), form)
    say(f"The index is in {library.path}")
    job.finish()


def search(
    folder: Library,
    queries: Annotated[list[Path], Argument(metavar="QUERY", readable=False, help="Photos, or folders of them.")],
    n: Annotated[int, Option("-n", metavar="N", min=1, help="How many results for each query.")] = 10,
    method: MethodOption = DEFAULT_METHOD,
    index_path: IndexOption = None,
    region: RegionOption = None,
    mask: MaskOption = None,
    ignore_colour: Annotated[bool, Option("--ignore-colour", help="Compare structure alone.")] = False,
    sheet: Annotated[Path | None, Option(metavar="IMAGE", help="Also draw each query beside its results.")] = None,
    all_files: AllFilesOption = False,
    form: FormatOption = Format.TABLE,
) -> None:
    """Find the same surface among the photos in a folder."""
    from sidelight.batch import run
    from sidelight.io.regions import parse_region
    from sidelight.retrieval.index import Index

    check_output(sheet, [folder, *queries, mask], PICTURE_FORMATS)
    window, paths = parse_region(region), expand(queries, all_files)
    library = Index.open(folder, method, index_path, all_files=all_files)
    with Job("Indexing") as indexing:
        library.update(progress=indexing.progress, on_skip=indexing.skip)
    if sheet:
        from sidelight.pictures.sheet import count_lines

        count_lines([min(n, len(library))] * len(paths))  # Refuses too long a sheet now, not after the search.
    nearest = partial(library.search, n=n, region=window, mask=mask, ignore_colour=ignore_colour)
    with Job("Searching") as job:
        found = {
            paths[place]: matches for place, matches in run(nearest, paths, progress=job.progress, on_skip=job.skip)
        }
    if sheet and found:
        _save_sheet(found, folder, sheet)
    records = (
        {"query": str(query), "rank": rank, "path": str(folder / match.name), **asdict(match)}
        for query, matches in found.items()
        for rank, match in enumerate(matches, 1)
    )
    print_records(records, MATCH_COLUMNS, form, {"distance": "{:.3f}".format, "similarity": _gauge})
    for query, matches in found.items():
        if not any(match.close for match in matches):
            say(f"{query}: nothing in {folder} is close")
    indexing.finish()
    job.finish()


def _gauge(similarity: float) -> str:
    return f"{'#' * round(GAUGE_CELLS * similarity):.<{GAUGE_CELLS}} {similarity:4.0%}"


def _save_sheet(found: Mapping[Path, Iterable["Match"]], folder: Path, sheet: Path) -> None:
    from sidelight.pictures.sheet import Tile, contact_sheet

    def tile(match: "Match") -> Tile:
        note = f"{match.similarity:.0%} alike{', close' if match.close else ''}"
        return Tile(folder / match.name, printable(match.name), note, dimmed=not match.close)

    rows = [[Tile(query, printable(query.name), "query"), *map(tile, matches)] for query, matches in found.items()]
    save_picture(contact_sheet(rows), sheet)


def features(
    photos: Photos,
    output: Annotated[Path, Option("-o", "--output", metavar="FILE", help="The .npz or .csv file to write.")],
    method: MethodOption = DEFAULT_METHOD,
    scheduler: SchedulerOption = None,
    all_files: AllFilesOption = False,
) -> None:
    """Write one vector of numbers for each photo."""
    from sidelight.batch import measure
    from sidelight.retrieval.methods import get_method

    check_output(output, photos, [".npz", ".csv"])
    describe, paths = get_method(method).describe, expand(photos, all_files)
    with Job("Describing") as job:
        described = dict(measure(describe, paths, progress=job.progress, on_skip=job.skip, scheduler=scheduler))
    if not described:
        raise CollectionError(f"{printable(output)}: not written, since no photo can be used")
    _save_features([printable(paths[position]) for position in described], list(described.values()), method, output)
    say(f"Wrote the {method} features of {counted(len(described), 'photo')} to {output}")
    job.finish()


def _save_features(names: list[str], vectors: list["Floats"], method: str, output: Path) -> None:
    import numpy as np

    with atomic_write(output) as file:
        if output.suffix.lower() == ".npz":
            np.savez(file, paths=names, features=vectors, method=method)
        else:
            file.write(csv_line(["path", *(f"{method}{column}" for column in range(len(vectors[0])))]).encode())
            file.writelines(csv_line([name, *vector]).encode() for name, vector in zip(names, vectors, strict=True))


def serve(
    folder: Library,
    model: Annotated[Path | None, Option(metavar="FILE", help="Also classify each query with this model.")] = None,
    method: MethodOption = DEFAULT_METHOD,
    index_path: IndexOption = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. Whoever reaches it can see the photos.")
    ] = "127.0.0.1",
    all_files: AllFilesOption = False,
) -> None:
    """Search a folder from a web page, or through a JSON API."""
    from sidelight.models.storage import read_model
    from sidelight.retrieval.index import Index
    from sidelight.web.server import Server

    library = Index.open(folder, method, index_path, all_files=all_files)
    server = Server(library, read_model(model) if model else None, host=host, port=port)
    say(f"Serving {folder} at {server.url} (Ctrl-C stops it)")
    server.run()
