"""What the API says about one photo. Each answer is a plain function that may run on any thread."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from PIL import Image
from starlette.datastructures import QueryParams

from sidelight.batch import apply
from sidelight.io.images import ImageLike
from sidelight.models.kinds import Classifier
from sidelight.photo import Photo, parse_region
from sidelight.pictures.encoding import data_url, encode
from sidelight.pictures.screen import read_thumbnail
from sidelight.retrieval.index import Index
from sidelight.web.library import photo_record
from sidelight.web.parameters import MOST_RESULTS, flag, whole_number
from sidelight.wording import printable

if TYPE_CHECKING:
    from sidelight.models.inspection import InspectorModel

PREVIEW_SIDE = 1024
"""Sharp in the page's side panel on a screen of double density."""


def preview(photo: Photo, shown: ImageLike) -> dict[str, Any]:
    height, width = photo.shape
    return {"width": width, "height": height, "image": _embedded(read_thumbnail(shown, PREVIEW_SIDE), "JPEG")}


def search(index: Index, photo: ImageLike, parameters: QueryParams) -> list[dict[str, Any]]:
    n, region = whole_number(parameters, "n", 10, MOST_RESULTS), parse_region(parameters.get("region"))
    matches = index.search(photo, n, region, ignore_colour=flag(parameters, "ignore_colour"))
    return [
        {"rank": rank, **photo_record(m.name), "distance": m.distance, "similarity": m.similarity, "close": m.close}
        for rank, m in enumerate(matches, 1)
    ]


def classify(model: Classifier, photo: Photo, parameters: QueryParams) -> dict[str, Any]:
    found = apply(model.identify, photo, region=parse_region(parameters.get("region")))
    return asdict(found) | {"label": label_for_json(found.label), "reason": label_for_json(found.reason)}


def segment(model: Classifier, photo: Photo, parameters: QueryParams) -> dict[str, Any]:
    from sidelight.models import segmentation
    from sidelight.pictures.overlays import label_map, legend_entries, overlay

    found = segmentation.segment(model, photo)
    labels = [*map(label_for_json, model.classes.tolist()), None]
    return {
        "tilt": found.tilt,
        "slant": found.slant,
        "surfaces": [
            {"value": entry.value, "label": labels[entry.value], "colour": entry.colour, "share": entry.share}
            for entry in legend_entries(found, model.classes)
        ],
        "labels": _embedded(label_map(found, model.classes), "PNG"),
        "overlay": _embedded(overlay(photo, found, model.classes, longest=PREVIEW_SIDE, legend=False), "JPEG"),
    }


def inspect(model: "InspectorModel", photo: Photo, parameters: QueryParams) -> dict[str, Any]:
    from sidelight.pictures.heat import heat_overlay

    found = model.inspect(photo, region=parse_region(parameters.get("region")))
    answer = {
        "label": label_for_json(found.label),
        "passed": found.passed,
        "score": found.score,
        "defects": list(map(asdict, found.defects)),
        "reason": found.reason,
        "coverage": found.coverage,
    }
    if flag(parameters, "overlay"):  # Drawing takes longer than inspecting.
        answer["overlay"] = _embedded(heat_overlay(photo, found, longest=PREVIEW_SIDE, verdict=False), "JPEG")
    return answer


def label_for_json(label: Any) -> Any:
    return printable(label) if isinstance(label, str) else label


def _embedded(picture: Image.Image, form: str) -> str:
    return data_url(encode(picture, form), form.lower())
