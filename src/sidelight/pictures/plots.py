"""The figures of an evaluation, each drawn on a Matplotlib axis that the caller owns. Angles are in degrees.

Nothing here touches pyplot or rcParams, and names are drawn as they are spelt: "$x$" is not mathematics.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from numpy.typing import ArrayLike

from sidelight.arrays import Floats
from sidelight.errors import OptionError
from sidelight.io.images import ImageLike
from sidelight.light import to_vectors
from sidelight.models.lissajous.ellipses import TILT_PERIOD, tilt_basis
from sidelight.pictures.lettering import abridged
from sidelight.pictures.screen import read_thumbnail
from sidelight.pictures.style import INK, MUTED, RIGHT, RULE, WRONG, colour
from sidelight.wording import printable

_LONGEST_NAME = 24
# With more classes than these, counts no longer fit in the cells of a matrix, nor names along an axis.
_MOST_COUNTED, _MOST_NAMED = 30, 48
_SLANT_STEP = 15
_THUMBNAIL = 256


def plot_sinusoids(ax: Axes, tilts: ArrayLike, energies: ArrayLike, filters: Sequence[str]) -> Axes:
    """One surface's energies against tilt, at one slant, with the sinusoids that fit them best.

    Args:
        ax: The axis to draw on, which is returned.
        tilts: (n,), in degrees.
        energies: (n, filters), as from `filter_energies`.
        filters: The name of each column.

    Example:
        >>> from matplotlib.figure import Figure
        >>> ax = plot_sinusoids(Figure().add_subplot(), [0, 60, 120], [[3], [1], [2]], ["comF25A0"])
    """
    tilts, energies = np.asarray(tilts, float), np.asarray(energies, float)
    end = TILT_PERIOD if tilts.max() <= TILT_PERIOD else 2 * TILT_PERIOD
    sweep = np.linspace(0, end, 181)
    curves = _fitted(tilts, energies, sweep)
    for column in range(len(filters)):
        ax.plot(tilts, energies[:, column], "o", color=colour(column), markersize=3.5, clip_on=False)
    lines = [ax.plot(sweep, curves[:, column], color=colour(column))[0] for column in range(len(filters))]
    ax.set(xlim=(0, end), xticks=np.linspace(0, end, 5))
    ax.set_ylim(bottom=0)
    _legend(ax, lines, filters)
    return _finish(ax, "Tilt of the light (°)", "Filter energy")


def plot_ellipses(ax: Axes, tilts: ArrayLike, energies: ArrayLike, labels: ArrayLike, filters: Sequence[str]) -> Axes:
    """Two filters' energies against each other, at one slant, with the Lissajous ellipse of each class.

    Args:
        ax: The axis to draw on, which is returned.
        tilts: (n,), in degrees.
        energies: (n, 2), as from `filter_energies`.
        labels: (n,), each photo's class.
        filters: The names of the two columns.

    Example:
        >>> from matplotlib.figure import Figure
        >>> energies = [[3, 1], [1, 2], [2, 3]]
        >>> ax = plot_ellipses(Figure().add_subplot(), [0, 60, 120], energies, ["rock"] * 3, ["L5E5", "E5L5"])
    """
    tilts, energies, labels = np.asarray(tilts, float), np.asarray(energies, float), np.asarray(labels)
    classes, lines = np.unique(labels), []
    for number, label in enumerate(classes):
        own = labels == label
        ax.plot(*energies[own].T, "o", color=colour(number), markersize=3.5)
        lines += ax.plot(*_fitted(tilts[own], energies[own], np.linspace(0, TILT_PERIOD, 91)).T, color=colour(number))
    _legend(ax, lines, list(classes))
    ax.locator_params(nbins=5)
    return _finish(ax, f"Energy of {filters[0]}", f"Energy of {filters[1]}")


def plot_tilt_error_by_surface(ax: Axes, labels: ArrayLike, errors: Mapping[str, ArrayLike]) -> Axes:
    """Bars of each class's root mean square tilt error.

    Args:
        ax: The axis to draw on, which is returned.
        labels: (n,), each photo's class.
        errors: For each method's name, its (n,) errors in degrees.

    Example:
        >>> from matplotlib.figure import Figure
        >>> ax = plot_tilt_error_by_surface(Figure().add_subplot(), ["rock", "weave"], {"hemisphere": [2.0, 5.5]})
    """
    classes, indices = np.unique(np.asarray(labels), return_inverse=True)
    width, bars = 0.8 / len(errors), []
    for number, own in enumerate(errors.values()):
        heights = np.sqrt(np.bincount(indices, np.square(own)) / np.bincount(indices))
        places = np.arange(len(classes)) - 0.4 + (number + 0.5) * width
        bars.append(ax.bar(places, heights, width, color=colour(number)))
    _name_ticks(ax.xaxis, list(classes), rotation=45, ha="right", rotation_mode="anchor")
    if len(errors) > 1:
        _legend(ax, bars, list(errors))
    return _finish(ax, "", "RMS tilt error (°)")


def plot_tilt_error_histogram(ax: Axes, errors: Mapping[str, ArrayLike], limit: int = 30) -> Axes:
    """The share of photos at each tilt error, for each method.

    Args:
        ax: The axis to draw on, which is returned.
        errors: For each method's name, its errors in degrees.
        limit: In degrees. The last bin holds all errors from here up.

    Example:
        >>> from matplotlib.figure import Figure
        >>> ax = plot_tilt_error_histogram(Figure().add_subplot(), {"hemisphere": [2.0, 5.5, 41.0]})
    """
    edges = np.linspace(0, limit * 13 / 12, 14)
    values = [np.minimum(np.asarray(own, float), edges[-1]) for own in errors.values()]
    shares = [np.full(len(own), 100 / len(own)) for own in values]
    ax.hist(values, list(edges), weights=shares, color=[colour(number) for number in range(len(errors))], rwidth=0.85)
    if len(errors) > 1:
        _legend(ax, ax.containers[-len(errors) :], list(errors))
    ax.set_xticks(edges[:-1:2], [*(f"{edge:g}" for edge in edges[:-2:2]), f"{limit}+"])
    return _finish(ax, "Tilt error (°)", "Photos (%)")


def plot_confusion(ax: Axes, labels: ArrayLike, guesses: ArrayLike) -> Axes:
    """How often each class was taken for each other: right answers in blue, wrong ones in red, shaded by share.

    Args:
        ax: The axis to draw on, which is returned.
        labels: (n,), each photo's true class.
        guesses: (n,), the class that it was taken for.

    Example:
        >>> from matplotlib.figure import Figure
        >>> ax = plot_confusion(Figure().add_subplot(), ["rock", "rock", "weave"], ["rock", "weave", "weave"])
    """
    classes, indices = np.unique(np.stack([np.asarray(labels), np.asarray(guesses)]), return_inverse=True)
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, tuple(indices.reshape(2, -1)), 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    right = np.eye(len(classes), dtype=bool)
    for shown, shades in ((right, "Blues"), (~right, "Reds")):
        # The scale starts below zero so that a single mistake is plainly coloured.
        hidden = np.where(shown & (counts > 0), shares, np.nan)
        ax.imshow(hidden, shades, vmin=-0.4, vmax=1.25, interpolation="none")
    if len(classes) <= _MOST_COUNTED:
        for row, column in np.argwhere(counts):
            shade = "white" if shares[row, column] > 0.55 else INK
            count = ax.text(column, row, str(counts[row, column]), ha="center", va="center", color=shade, fontsize=8)
            count.set_in_layout(False)  # Inside its cell, it need not be measured.
    _name_ticks(ax.xaxis, list(classes), rotation=45, ha="right", rotation_mode="anchor")
    _name_ticks(ax.yaxis, list(classes))
    _finish(ax, "Taken for", "True class").grid(False, axis="y")
    return ax


def plot_hemisphere(ax: Axes, lights: ArrayLike, errors: ArrayLike, label: str = "Wrong class (%)") -> Axes:
    """The mean error under each light, on the hemisphere as the camera sees it: overhead is at the centre.

    Args:
        ax: The axis to draw on, which is returned. It is an ordinary one, not polar.
        lights: (n, 2), tilt and slant in degrees.
        errors: (n,), in any unit.
        label: For the colour bar.

    Example:
        >>> from matplotlib.figure import Figure
        >>> ax = plot_hemisphere(Figure().add_subplot(), [(0, 30), (90, 60)], [1.5, 4.0], "Tilt error (°)")
    """
    tilt, slant = np.asarray(lights, float).T
    places = slant[:, None] * to_vectors(np.column_stack([tilt, np.full_like(tilt, 90)]))[:, :2]
    # Lights that would overlap on the page share a dot.
    _, dots = np.unique(np.round(places / 5) + 0.0, axis=0, return_inverse=True)
    x, y, mean = (np.bincount(dots, values) / np.bincount(dots) for values in (*places.T, np.asarray(errors, float)))
    for ring in (30, 60, 90):
        ax.add_patch(Circle((0, 0), ring, fill=False, color=RULE, zorder=0))
        # The inner names lie between the rings of a dome's lamps, and the outer one clear of "270°".
        across, up = (0, -ring - _SLANT_STEP / 2) if ring < 90 else (52, -90)
        ax.text(across, up, f"slant {ring}°", color=MUTED, fontsize=7, ha="center", va="center", zorder=1)
    for angle, (across, up) in {0: (1, 0), 90: (0, 1), 180: (-1, 0), 270: (0, -1)}.items():
        ax.plot((0, 90 * across), (0, 90 * up), color=RULE, linewidth=0.8, zorder=0)
        ax.text(104 * across, 98 * up, f"{angle}°", color=MUTED, fontsize=8, ha="center", va="center")
    order = np.argsort(mean)
    scale: dict[str, Any] = {"cmap": "YlOrRd", "vmin": 0, "vmax": max(mean.max(), 1)}
    drawn = ax.scatter(x[order], y[order], 60, mean[order], edgecolors=MUTED, linewidths=0.5, zorder=2, **scale)
    ax.set(xlim=(-115, 115), ylim=(-105, 105), aspect="equal")
    ax.set_axis_off()
    bar = ax.figure.colorbar(drawn, ax=ax, shrink=0.7)
    bar.set_label(label, color=INK, fontsize=9, parse_math=False)
    bar.ax.tick_params(colors=MUTED, labelsize=8)
    bar.ax.spines[:].set_visible(False)
    return ax


def plot_accuracy_by_slant(ax: Axes, results: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> Axes:
    """The percentage of right answers in 15° bands of slant.

    Args:
        ax: The axis to draw on, which is returned.
        results: For each method's name, each photo's slant in degrees, and whether the method was right.

    Example:
        >>> from matplotlib.figure import Figure
        >>> ax = plot_accuracy_by_slant(Figure().add_subplot(), {"gmrf": ([30, 60, 60], [True, True, False])})
    """
    lines = []
    for number, (slants, right) in enumerate(results.values()):
        slants = np.asarray(slants, float)
        # Few lights stand overhead or on the horizon, so those join the next band.
        _, bands = np.unique(np.round(slants.clip(15, 75) / _SLANT_STEP), return_inverse=True)
        x, y = (np.bincount(bands, values) / np.bincount(bands) for values in (slants, 100 * np.asarray(right, float)))
        lines += ax.plot(x, y, "o-", color=colour(number), markersize=4, clip_on=False, zorder=3 - number / 100)
    ax.set(xlim=(0, 90), ylim=(0, 100), xticks=range(0, 91, _SLANT_STEP))
    _legend(ax, lines, list(results))
    return _finish(ax, "Slant of the light (°)", "Right class (%)")


def plot_scores(ax: Axes, scores: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> Axes:
    """An inspector's scores against its limit, in a row for each product.

    Args:
        ax: The axis to draw on, which is returned.
        scores: For each product's name, the scores of its good parts and those of its defective ones.

    Example:
        >>> from matplotlib.figure import Figure
        >>> ax = plot_scores(Figure().add_subplot(), {"oak": ([0.6, 0.7], [0.9, 2.5])})
    """
    dots = {}
    for row, both in enumerate(scores.values()):
        for name, values, shade, shift in zip(("good", "defective"), both, (RIGHT, WRONG), (-0.17, 0.17), strict=True):
            places = np.asarray(values, float)
            [dots[name]] = ax.plot(places, np.full(len(places), row + shift), "o", color=shade, markersize=4, alpha=0.6)
    ax.axvline(1, color=INK, linewidth=1)
    ax.set_xscale("log", base=2)
    ax.xaxis.set_major_formatter("{x:g}")
    _name_ticks(ax.yaxis, list(scores))
    ax.set_ylim(len(scores) - 0.5, -0.5)
    _legend(ax, list(dots.values()), list(dots))
    return _finish(ax, "Score", "")


def plot_misclassified(ax: Axes, photo: ImageLike, taken_for: ImageLike, captions: tuple[str, str]) -> Axes:
    """A misclassified photo beside one of the class that it was taken for.

    Args:
        ax: The axis to draw on, which is returned.
        photo: A path, a Pillow image or an array.
        taken_for: The same, of the wrong class.
        captions: One for each of the two.

    Example:
        >>> from matplotlib.figure import Figure
        >>> rock, gravel = "sidelight-demo/test/rock.png", "sidelight-demo/test/gravel.png"
        >>> ax = plot_misclassified(Figure().add_subplot(), rock, gravel, ("rock", "taken for gravel"))
    """
    for left, image, caption, shade in zip((0, 1.05), (photo, taken_for), captions, (INK, WRONG), strict=True):
        picture = read_thumbnail(image, _THUMBNAIL)
        width, height = np.divide(picture.size, max(picture.size))
        ax.imshow(picture, extent=(left + (1 - width) / 2, left + (1 + width) / 2, 0, height))
        ax.text(left + 0.5, -0.04, printable(caption), color=shade, ha="center", va="top", parse_math=False)
    ax.set(xlim=(0, 2.05), ylim=(-0.2, 1))
    ax.set_axis_off()
    return ax


def _fitted(tilts: Floats, energies: Floats, sweep: Floats) -> Floats:
    if energies.ndim != 2 or len(energies) != len(tilts):
        raise OptionError(f"energies need one row for each of the {len(tilts)} tilts, not shape {energies.shape}")
    return np.asarray(tilt_basis(sweep) @ np.linalg.lstsq(tilt_basis(tilts), energies)[0])


def _short(names: Sequence[object]) -> list[str]:
    texts = [printable(str(name)) for name in names]
    return [abridged(text, _LONGEST_NAME, texts) for text in texts]


def _legend(ax: Axes, handles: Sequence[Any], names: Sequence[object]) -> None:
    legend = ax.legend(handles, ["name"] * len(names), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    # Named afterwards, since `legend` would drop a name that starts with an underscore.
    for text, name in zip(legend.get_texts(), _short(names), strict=True):
        text.set(text=name, parse_math=False, fontsize=8, color=INK)


def _name_ticks(axis: Any, names: Sequence[object], **style: Any) -> None:
    named = names if len(names) <= _MOST_NAMED else []
    axis.set_ticks(range(len(named)), _short(named), parse_math=False, **style)


def _finish(ax: Axes, across: str, up: str) -> Axes:
    ax.set_xlabel(across, color=INK, fontsize=9, parse_math=False)
    ax.set_ylabel(up, color=INK, fontsize=9, parse_math=False)
    ax.tick_params(color=RULE, labelcolor=MUTED, labelsize=8)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(RULE)
    ax.grid(axis="y", color=RULE, linewidth=0.5)
    ax.set_axisbelow(True)
    return ax
