"""`train`, `classify` and `segment`."""

from dataclasses import asdict, fields
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sidelight.cli.options import AllFilesOption, Collection, FormatOption, MaskOption, ModelFile, Photos, RegionOption
from sidelight.cli.outputs import PICTURE_FORMATS, check_output, save_picture
from sidelight.cli.tables import Format, print_records
from sidelight.cli.terminal import Job, say
from sidelight.errors import OptionError


class Classifier(StrEnum):
    HEMISPHERE = "hemisphere"
    LISSAJOUS = "lissajous"


def _degrees(angle: float) -> str:
    return f"{round(angle) % 360}°"


STYLES = dict.fromkeys(("tilt", "slant", "turn"), _degrees) | dict.fromkeys(("confidence", "share"), "{:.1%}".format)


def train(
    folder: Collection,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model file to write.")],
    method: Annotated[Classifier, Option(help="The kind of model.")] = Classifier.HEMISPHERE,
    filters: Annotated[
        str | None, Option(metavar="SET", help="For lissajous: four, five, six (the default), or names with commas.")
    ] = None,
    slant: Annotated[
        float | None, Option(metavar="DEGREES", min=0, max=90, help="For lissajous: use only lights near this slant.")
    ] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Learn surfaces from photos under several lights."""
    from importlib import import_module

    from sidelight.io.collection import read_collection
    from sidelight.models.storage import save_model

    settings = {name: value for name, value in {"filters": filters, "slant": slant}.items() if value is not None}
    if settings and method is not Classifier.LISSAJOUS:
        raise OptionError(f"--{min(settings)} is for --method lissajous")
    check_output(output, [folder])
    photos = read_collection(folder)
    if photos.lights is None and method is Classifier.HEMISPHERE:
        say(f"{folder}: no lights are given, so the model will tell the class only")
    with Job("Training") as job:
        model = import_module(f"sidelight.models.{method}").train(
            photos.paths, photos.labels, photos.lights, progress=job.progress, on_skip=job.skip, **settings
        )
    save_model(model, output)
    if len(model.classes) == 1:
        say(f'{folder}: all photos are one class, "{model.classes[0]}"; for several, give each a subfolder')
    summary = {"model": str(output), "method": model.method, "classes": len(model.classes), "skipped": job.skipped}
    print_records([summary], list(summary), form)
    job.finish()


def classify(
    model_file: ModelFile,
    photos: Photos,
    region: RegionOption = None,
    mask: MaskOption = None,
    all_files: AllFilesOption = False,
    form: FormatOption = Format.TABLE,
) -> None:
    """Name the surface in each photo, and say where the light was."""
    from sidelight.batch import measure
    from sidelight.io.folders import expand
    from sidelight.io.regions import parse_region
    from sidelight.models.results import Identification
    from sidelight.models.storage import read_model

    window, model, paths = parse_region(region), read_model(model_file), expand(photos, all_files)
    with Job("Classifying") as job:
        found = measure(model.identify, paths, region=window, mask=mask, progress=job.progress, on_skip=job.skip)
        records = [{"path": str(paths[position]), **asdict(answer)} for position, answer in found]
    print_records(records, ["path", *(field.name for field in fields(Identification))], form, STYLES)
    job.finish()


def segment(
    model_file: ModelFile,
    image: Annotated[Path, Argument(metavar="IMAGE", readable=False, help="A photo of several surfaces.")],
    output: Annotated[Path, Option("-o", "--output", metavar="PNG", help="The label map to write.")],
    overlay: Annotated[Path | None, Option(metavar="IMAGE", help="Also draw the regions on the photo.")] = None,
    confidence: Annotated[Path | None, Option(metavar="IMAGE", help="Also write the confidence as grey.")] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Name the surface at each pixel of a photo."""
    from sidelight.io.images import load_photo, naming
    from sidelight.models import segmentation
    from sidelight.models.storage import read_model
    from sidelight.pictures import labels

    check_output(output, [model_file, image], [".png"])
    check_output(overlay, [model_file, image, output], PICTURE_FORMATS)
    check_output(confidence, [model_file, image, output, overlay], PICTURE_FORMATS)
    model, photo = read_model(model_file), load_photo(image)
    with naming(image):
        found = segmentation.segment(model, photo)
    save_picture(labels.label_map(found, model.classes), output)
    if overlay:
        save_picture(labels.overlay(photo, found, model.classes), overlay)
    if confidence:
        save_picture(labels.confidence_map(found), confidence)
    light: dict[str, Any] = {"tilt": found.tilt, "slant": found.slant}
    legend = [{**asdict(entry), **light, "label": entry.name} for entry in labels.legend_entries(found, model.classes)]
    print_records(legend, ["value", "label", "colour", "share", "known", *light], form, STYLES)
