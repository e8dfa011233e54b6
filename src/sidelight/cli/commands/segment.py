"""`sidelight segment`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sidelight.cli.options import FormatOption, ModelFile
from sidelight.cli.outputs import PICTURE_FORMATS, check_output, save_picture
from sidelight.cli.printing import ANSWER_STYLES, Format, print_records


def segment(
    model_file: ModelFile,
    image: Annotated[Path, Argument(metavar="IMAGE", readable=False, help="A photo of several surfaces.")],
    output: Annotated[Path, Option("-o", "--output", metavar="PNG", help="The label map to write.")],
    overlay: Annotated[Path | None, Option(metavar="IMAGE", help="Also draw the regions on the photo.")] = None,
    confidence: Annotated[Path | None, Option(metavar="IMAGE", help="Also write the confidence as grey.")] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Name the surface at each pixel of a photo."""
    from sidelight.io.images import load_photo
    from sidelight.models import segmentation
    from sidelight.models.storage import read_model
    from sidelight.pictures import overlays
    from sidelight.wording import naming

    check_output(output, [model_file, image], [".png"])
    check_output(overlay, [model_file, image, output], PICTURE_FORMATS)
    check_output(confidence, [model_file, image, output, overlay], PICTURE_FORMATS)
    model, photo = read_model(model_file), load_photo(image)
    with naming(image):
        found = segmentation.segment(model, photo)
    save_picture(overlays.label_map(found, model.classes), output)
    if overlay:
        save_picture(overlays.overlay(photo, found, model.classes), overlay)
    if confidence:
        save_picture(overlays.confidence_map(found), confidence)
    light: dict[str, Any] = {"tilt": found.tilt, "slant": found.slant}
    legend = [
        {**asdict(entry), **light, "label": entry.name} for entry in overlays.legend_entries(found, model.classes)
    ]
    print_records(legend, ["value", "label", "colour", "share", "known", *light], form, ANSWER_STYLES)
