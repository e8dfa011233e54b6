"""`sidelight train`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from sidelight.cli.options import FalseAlarmsOption, FormatOption
from sidelight.cli.outputs import check_output
from sidelight.cli.printing import Format, print_records
from sidelight.cli.terminal import Job, say
from sidelight.errors import OptionError, TrainingError
from sidelight.wording import listed

if TYPE_CHECKING:
    from sidelight.models.kinds import Model


class ModelKind(StrEnum):
    HEMISPHERE = "hemisphere"
    LISSAJOUS = "lissajous"
    INSPECTOR = "inspector"


def train(
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model file to write.")],
    folder: Annotated[
        Path | None,
        Argument(metavar="FOLDER", readable=False, help="A subfolder of photos per class, with any light files."),
    ] = None,
    method: Annotated[ModelKind | None, Option(help="The kind of model, if not hemisphere.")] = None,
    deep: Annotated[bool, Option("--deep", help="Also use DINOv2-small: more accurate, and much slower.")] = False,
    earlier: Annotated[
        Path | None, Option("--from", metavar="MODEL", help="Add the photos to this model, without its old photos.")
    ] = None,
    drop: Annotated[
        list[str] | None, Option(metavar="CLASS", help="With --from: forget this class first. May be repeated.")
    ] = None,
    filters: Annotated[
        str | None, Option(metavar="SET", help="For lissajous: four, five, six (the default), or names with commas.")
    ] = None,
    slant: Annotated[
        float | None, Option(metavar="DEGREES", min=0, max=90, help="For lissajous: use only lights near this slant.")
    ] = None,
    false_alarms: FalseAlarmsOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Learn surfaces from photos under several lights, or good parts to inspect others against."""
    from sidelight.io.collections.collection import read_collection
    from sidelight.io.collections.good_parts import read_good_parts
    from sidelight.models.kinds import KINDS, require
    from sidelight.models.storage import read_model, save_model

    if earlier is None and (drop or folder is None):
        raise OptionError("--drop needs --from MODEL" if drop else "name the FOLDER of photos to train on")
    model: Any = None if earlier is None else require(read_model(earlier), "extend")
    if model is not None and method not in (None, model.method):
        raise OptionError(f"{earlier} was trained with --method {model.method}, not {method}")
    kind = KINDS[model.method if model else method or ModelKind.HEMISPHERE]
    given = {"deep": deep or None, "filters": filters, "slant": slant, "false_alarms": false_alarms}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    for name in sorted(settings.keys() - kind.options):
        offering = " or ".join(other.method for other in KINDS.values() if name in other.options)
        raise OptionError(f"--{name.replace('_', '-')} is for --method {offering}")
    check_output(output, [folder])

    if model is not None:
        settings = model.options | settings | {"base": (model := _without(model, drop or [], folder is not None))}
    with Job("Training") as job:
        if folder is not None:
            photos = read_good_parts(folder) if "inspect" in kind.tasks else read_collection(folder)
            if photos.lights is None and kind.method == ModelKind.HEMISPHERE:
                say(f"{folder}: no lights are given, so the model will tell the class only")
            model = kind.package.train(
                photos.paths, photos.labels, photos.lights, progress=job.progress, on_skip=job.skip, **settings
            )
    if job.skipped and (lost := sorted(set(photos.labels) - set(model.classes))):
        raise TrainingError(f"{output}: not written, since no photo of {listed(lost)} can be used")
    save_model(model, output)
    if folder is not None and len(model.classes) == 1 and "classify" in kind.tasks:
        say(f'{folder}: all photos are one class, "{model.classes[0]}"; for several, give each a subfolder')
    summary = {"model": str(output), "method": model.method, "classes": len(model.classes), "skipped": job.skipped}
    print_records([summary], list(summary), form)
    job.finish()


def _without(model: "Model", names: list[str], more_follow: bool) -> Any:
    """The model less the classes with these names. None if no class is left, and `more_follow`."""
    from sidelight.models.kinds import KINDS

    labels = {str(label): label for label in model.classes.tolist()}
    if unknown := [name for name in names if name not in labels]:
        raise OptionError(f"the model has no class {listed(unknown)}; it has {listed(labels)}")
    if more_follow and set(names) == labels.keys():
        return None
    for name in set(names):
        model = KINDS[model.method].package.drop(model, labels[name])
    return model
