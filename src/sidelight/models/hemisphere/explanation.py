"""Finds the class, light, turn and scale that explain a photo best.

The recogniser names the class, since it is blind to the piece and the camera. The response to the light gives the
angles, and has a say among close classes that grows as the photo is more like the training photos.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sidelight.arrays import Floats, Ints, unit
from sidelight.models.hemisphere.lighting.angles import Angles, Pose
from sidelight.models.hemisphere.lighting.hypotheses import Hypotheses, class_costs, try_classes
from sidelight.models.hemisphere.lighting.light_model import LightModel
from sidelight.models.hemisphere.lighting.shading_cue import Hint, ShadingCue
from sidelight.models.hemisphere.shades import Shades
from sidelight.models.identity.calibrator import AMPLE_AREA
from sidelight.models.identity.extent import Nearness
from sidelight.models.identity.lookalikes import clearance
from sidelight.models.identity.observation import Observation
from sidelight.models.identity.recogniser import Appearance, Comparison, Recogniser

SHARPNESS = 9.0
"""The log-odds between two classes whose scores differ by 1."""
CONTENDERS, CONTENDER_MARGIN = 3, 0.6
"""So many classes get a closer look, if their scores are within this of the best."""
SMALL_AREA, SMALL_SHARE = 150**2, 0.4
"""A photo is small below this many pixels, or this share of the training photos' area."""
SMALL_CONTENDERS = 4
"""The recogniser says less about a small photo. So it names this many classes, and their marginals as many more."""
OTHER_CAMERA = 0.6
"""Beyond this distance per statistic, angles are sought without the finest level."""
WEIGHTS, DEEP_WEIGHTS = (3.0, 3.0), (15.0, 0.0)
"""a and b of the closer look at the contenders: log-odds = a × score − b × log novelty − cost / (2 × temperature)."""
TEMPERATURE, SAME_PIECE_DISTANCE = 8.0, 0.05
"""temperature = TEMPERATURE × max(1, size × (d / SAME_PIECE_DISTANCE)²), where d is the least distance per statistic:
the responses are exact about the piece and camera that they saw, and brittle about others. Only they allow for area."""
LAYOUT_FREEDOM = 4
"""A layout counts as so few independent values, since its blocks vary together."""


@dataclass(frozen=True)
class Explanation:
    best: int
    probabilities: Floats
    novelty: float
    """The photo's distance from the best class, as a share of that class's limit."""
    fit: float
    nearness: Nearness
    search: Callable[[], tuple[Hypotheses, Hint | None]]
    """Tries the best class in every pose. That is half the work, and often no angle is wanted."""

    def pose(self) -> tuple[Pose, Angles]:
        """The best pose, and those of its angles that can be told."""
        hypotheses, hint = self.search()
        return hypotheses.pose(hint)

    @property
    def confidence(self) -> float:
        return self.fit * float(self.probabilities[self.best])


def explain(
    observation: Observation,
    recogniser: Recogniser,
    lighting: LightModel,
    shades: Shades,
    separation: float,
    plausible: Ints | None = None,
) -> Explanation:
    """A region of a larger photo comes with the classes `plausible` there, best first, and is tried as turned."""
    query, area, is_region = recogniser.query(observation), observation.area, plausible is not None
    scores = recogniser.scores(query)
    area_share = min(1, area / recogniser.usual_area(int(scores.argmax())))
    is_small = not is_region and (area <= SMALL_AREA or area_share < SMALL_SHARE)
    contenders = _contenders(scores, observation, lighting, is_small=is_small)
    if plausible is not None:  # Where the windows and the recogniser agree, no rival needs a closer look.
        contenders = (
            contenders[:1] if np.array_equal(contenders[:1], plausible[:1]) else np.union1d(contenders, plausible)
        )

    def look(some: Ints, zoom: float) -> list[Hypotheses]:
        return try_classes(lighting, observation.pyramid, area, some, zoom=zoom, quick=is_region)

    compared, tried = {k: recogniser.compare(query, k) for k in contenders.tolist()}, {}
    odds = np.exp(SHARPNESS * (scores - scores.max()))
    if len(contenders) > 1:
        tried = dict(zip(compared, look(contenders, min(compared.values()).nearness.zoom), strict=True))
        weights = DEEP_WEIGHTS if len(observation.tokens) else WEIGHTS
        size = min(area_share, (area / AMPLE_AREA) ** 2)
        shares = _contenders_odds(
            scores[contenders].clip(-1), list(compared.values()), list(tried.values()), weights, size
        )
        shares *= [_layout_odds(observation.layout, recogniser.appearance, k) for k in compared]
        odds[contenders] = odds[contenders].sum() * shares / shares.sum()
    probabilities = shades.regrade(odds / odds.sum(), observation.lightness)

    best = int(probabilities.argmax())
    novelty, nearness = compared.get(best) or recogniser.compare(query, best)

    def search() -> tuple[Hypotheses, Hint | None]:
        hypotheses = tried.get(best) or look(np.array([best]), nearness.zoom)[0]
        if is_region or nearness.zoom:
            return hypotheses, None
        if hypotheses.turned.distance > OTHER_CAMERA:
            (hypotheses,) = try_classes(lighting, observation.pyramid, area, np.array([best]), skip_finest=True)
        cue = recogniser.appearance.derived(ShadingCue.of, best)
        return hypotheses, None if cue is None else cue.hint(observation.layout)

    novelty /= float(recogniser.calibrator.narrowing(clearance(scores, best, separation)))
    novelty = max(novelty, abs(shades.offset(best, observation.lightness)))
    return Explanation(best, probabilities, novelty, recogniser.calibrator.probability(novelty, area), nearness, search)


def _contenders(scores: Floats, observation: Observation, lighting: LightModel, *, is_small: bool) -> Ints:
    close = np.flatnonzero(scores > scores.max() - (np.inf if is_small else CONTENDER_MARGIN))
    leaders = close[np.argsort(-scores[close])[: SMALL_CONTENDERS if is_small else CONTENDERS]]
    if not is_small:
        return leaders
    invariants = lighting.axes.whiten(observation.pyramid[None])[:, : lighting.axes.invariants]
    return np.union1d(leaders, np.argsort(lighting.responses.marginals.costs(invariants)[:, 0])[:SMALL_CONTENDERS])


def _contenders_odds(
    scores: Floats, compared: list[Comparison], tried: list[Hypotheses], weights: tuple[float, float], size: float
) -> Floats:
    """The contenders' odds against the best of them. `size` is 1 for a photo as large as those of training."""
    novelties = np.array([each.novelty for each in compared])
    mismatch = (min(each.turned.distance for each in tried) / SAME_PIECE_DISTANCE) ** 2 * size
    costs = class_costs(tried) / (TEMPERATURE * max(1, mismatch))
    log_odds = weights[0] * scores - weights[1] * np.log(novelties + 1e-6) - costs / 2
    return np.asarray(np.exp(log_odds - log_odds.max()))


def _layout_odds(layout: Floats, appearance: Appearance, k: int) -> float:
    """The likelihood ratio of a regression on the most alike of a class's layouts: high for the piece as it lay."""
    correlations = unit(appearance.memory.layouts[appearance.rows(k)]) @ unit(layout)
    return float((1 - min(max(float(correlations.max()), 0), 0.99) ** 2) ** (-LAYOUT_FREEDOM / 2))
