"""What a folder's name says about the parts in it."""

import re
from enum import Enum

from sidelight.wording import fold


class Grade(Enum):
    GOOD = 1
    DEFECTIVE = 2
    MASKS = 3


_NAMES = {
    Grade.GOOD: "good|ok|okay|normal|pass(ed)?|accepted|io|nodefects?|nondefective|defectfree|良品|合格",
    Grade.DEFECTIVE: "ng|nok|nio|ko|not?(ok|good)|bad|abnormal|anomal(y|ies|ous)|defect(s|ive)?|faulty|fail(ed)?"
    "|reject(s|ed)?|scrap|不良品?|不合格",
    Grade.MASKS: "masks?|groundtruth|gt",
}
_NOUNS = "dir|parts?|images?|imgs?|photos?|samples?"


def grade_of(name: str) -> Grade | None:
    """None for any other name, such as a product's.

    >>> [grade_of(name) for name in ("OK", "1_abnormal_dir", "oak")]
    [<Grade.GOOD: 1>, <Grade.DEFECTIVE: 2>, None]
    """
    letters = re.sub(r"^\d[\W_]*|[\W_]", "", fold(name))  # A longer number makes a product's code, such as "IO-100".
    return next(
        (grade for grade, names in _NAMES.items() if re.fullmatch(f"({names})({_NOUNS})?[0-9]?", letters)), None
    )
