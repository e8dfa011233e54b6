"""`sidelight inspect`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from sidelight.cli import overlay_paths
from sidelight.cli.options import (
    AllFilesOption,
    FalseAlarmsOption,
    FormatOption,
    KeepBackgroundOption,
    MaskOption,
    ModelFile,
    Photos,
    RegionOption,
    WatchOption,
)
from sidelight.cli.outputs import save_picture
from sidelight.cli.printing import Format, print_records
from sidelight.cli.terminal import Job

if TYPE_CHECKING:
    from sidelight.models.inspection import Inspection

LONGEST_OVERLAY = 4096
"""In pixels: a line-scan strip keeps its detail, and a 24-megapixel picture does not take seconds to write."""


def inspect(
    model_file: ModelFile,
    photos: Photos,
    false_alarms: FalseAlarmsOption = None,
    overlays: Annotated[
        Path | None, Option(metavar="FOLDER", help="Also draw each photo here, with its heat and its defects.")
    ] = None,
    region: RegionOption = None,
    mask: MaskOption = None,
    whole: KeepBackgroundOption = False,
    all_files: AllFilesOption = False,
    watch: WatchOption = False,
    form: FormatOption = Format.TABLE,
) -> None:
    """Pass or fail the part in each photo, and say where its defects are."""
    from sidelight.batch import run
    from sidelight.io.collections.folders import expand
    from sidelight.io.images import keep_background, load_photo
    from sidelight.models.kinds import require
    from sidelight.models.storage import read_model
    from sidelight.photo import parse_region
    from sidelight.pictures.heat import heat_overlay
    from sidelight.wording import naming

    window, model = parse_region(region), require(read_model(model_file), "inspect")
    if false_alarms is not None:
        model = replace(model, false_alarms=false_alarms)
    paths, picture_of = [] if watch else expand(photos, all_files), None
    if overlays is not None and watch:
        picture_of = overlay_paths.for_arrivals(photos, overlays, [model_file, mask])
    elif overlays is not None:
        picture_of = overlay_paths.for_photos(paths, overlays, [model_file, mask])
    form = Format.CSV if watch and form is Format.TABLE else form
    places = {Format.TABLE: ["worst box"], Format.CSV: ["boxes"], Format.JSON: []}[form]
    columns = ["path", "label", "passed", "score", "defects", *places, "reason", "coverage"]
    if form is Format.TABLE:  # The longest column goes last.
        columns[-2:] = "coverage", "reason"

    def judge(path: Path) -> dict[str, Any]:
        photo = load_photo(keep_background(path) if whole else path, mask=mask)
        with naming(path):
            found = model.inspect(photo, region=window)
        if picture_of is not None:
            save_picture(heat_overlay(photo, found, longest=LONGEST_OVERLAY), picture_of(path))
        return _record(found, form)

    if watch:
        from sidelight.cli.watch import watch_folders

        watch_folders(judge, photos, columns, form, _refusal)
        return

    def refuse(position: int, error: Exception) -> None:
        job.skip(position, error)
        records[position] = _refusal(error)

    records: dict[int, dict[str, Any]] = {}
    with Job("Inspecting") as job:
        for position, record in run(judge, paths, progress=job.progress, on_skip=refuse):
            records[position] = record
    rows = [{"path": str(paths[position]), **record} for position, record in records.items()]
    print_records(rows, columns, form, {"score": "{:.2f}".format, "coverage": "{:.0%}".format})
    job.finish()


def _record(found: "Inspection", form: Format) -> dict[str, Any]:
    boxes = [",".join(map(str, defect.box)) for defect in found.defects]
    return {
        "label": found.label,
        "passed": found.passed,
        "score": found.score,
        "defects": list(map(asdict, found.defects)) if form is Format.JSON else len(boxes),
        "worst box": boxes[0] if boxes else None,
        "boxes": " ".join(boxes),
        "reason": found.reason,
        "coverage": found.coverage,
    }


def _refusal(error: Exception) -> dict[str, Any]:
    """A photo that cannot be inspected keeps its row, so that a program which looks for failures sees it."""
    return {"label": None, "passed": False, "score": None, "reason": str(error), "coverage": 0.0}
