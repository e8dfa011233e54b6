"""PBR sets: a material's colour map, stored beside its normal, roughness and other maps.

A word in a name proves nothing: `rough_wall.jpg` and `normal_012.png` are photos. A file is a map only if its name ends
in a map's word and a colour map in the same folder has the same name up to that word.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

WORDS = {
    "colour": r"albedo(?:transparency)?|base.?(?:colou?r|map)|diff(?:use)?|col(?:_var\d|_\d\d?)?|colou?r",
    "normal": r"(?:normal|nor|nrm|norm)(?:.?(?:o?gl|opengl|dx|directx|16))?",
    "height": r"height|displacement|(?:disp|bump)(?:16)?",
    "other": r"(?:occlusion|metallic|specular|roughness|glossiness|smoothness|level)+|(?:rough.|mixed.)?ao|occ|orm|sss"
    r"|ambient.?occlusion|metal(?:ness)?|opacity|emissi(?:on|ve)|translucen(?:cy|t)|transmission|scattering|curvature"
    r"|thickness|anisotropy\w*|spec(?:_ior)?|rough|gloss|refl|arm|mask|alpha(?:masked)?|cavity|id|preview|sphere",
}
EVERYDAY = r"colou?r|diffuse|rough|gloss|metal(?:lic)?|spec|refl|bump|arm|mask|alpha|cavity|level|id|preview|sphere|."
"""Also words for finishes: `paper_colour` and `paper_gloss` may be two photos, unless a technical map is with them."""
MAP_NAME = re.compile(
    rf"((?:[^-_. ]*+[-_. ])*?)(?=[a-z])({'|'.join(WORDS.values())})"
    r"(?:[-_ ]?map)?(?:[-_. ](?:\d\d?k|hires)(?:_metalness|_specular)?)?(?:\.1\d{3})?\.[a-z]+",  # Size, workflow, UDIM.
    re.DOTALL,
)
UNREAL_NAME = re.compile(r"(t_.+_)(bc|ord|rma|mra|[dnhrmseao])\.[a-z]+")
"""A letter stands for a map only after Unreal's `T_`, and only `N` is technical: `t_shirt_d.jpg` is a photo."""
UNREAL_WORDS = {"d": "diffuse", "bc": "albedo", "n": "normal", "h": "bump"}
AMBIENTCG_SIZE = re.compile(r"_\d\d?k(?:-jpg|-png)?_$")
"""ambientCG adds a rendered ball, `Rock020.png` or `Rock020_PREVIEW.jpg`, to `Rock020_1K-JPG_Color.jpg`."""
PREVIEW_ENDINGS = (".png", "_preview.jpg", "_preview.png")
DILIGENT_MAPS = ("mask.png", "normal_gt.png")


class MapKind(NamedTuple):
    role: str
    """A key of `WORDS`."""
    is_technical: bool
    green_up: bool | None
    """For a normal map whose name says so: true for OpenGL's convention, false for DirectX's."""


def parse_map(name: str) -> tuple[str, MapKind] | None:
    """The material and the kind of map, if a file is named like a map."""
    match = MAP_NAME.fullmatch(name := name.lower()) or UNREAL_NAME.fullmatch(name)
    return (match[1], _meaning(UNREAL_WORDS.get(match[2], match[2]))) if match else None


@lru_cache(maxsize=256)
def _meaning(word: str) -> MapKind:
    role = next((role for role, words in WORDS.items() if re.fullmatch(words, word, re.DOTALL)), "other")
    green_up = True if word.endswith("gl") else False if word.endswith(("dx", "directx")) else None
    return MapKind(role, not re.fullmatch(EVERYDAY, word), green_up)


def find_maps(names: Sequence[str], is_diligent: bool = False) -> set[str]:
    """Among the image files of one folder, all but one colour map of each PBR set, and any of DiLiGenT's maps."""
    unwanted, maps = set(DILIGENT_MAPS if is_diligent else ()), set()
    sets: dict[str, dict[str, MapKind]] = defaultdict(dict)
    lowered = "/".join(names).lower()
    if any(hint in lowered for hint in ("col", "diff", "albedo", "base", "_d.", "_bc.")):  # Most folders end here.
        for name in names:
            if found := parse_map(name):
                sets[found[0]][name] = found[1]
    for material, members in sets.items():
        colours = [name for name, found in members.items() if found.role == "colour"]
        if 0 < len(colours) < len(members) and any(found.is_technical for found in members.values()):
            maps |= members.keys() - {min(colours)}
            if size := AMBIENTCG_SIZE.search(material):
                unwanted.update(material[: size.start()] + ending for ending in PREVIEW_ENDINGS)
    return maps.union(name for name in names if name.lower() in unwanted) if unwanted else maps
