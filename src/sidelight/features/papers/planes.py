"""Photos as float planes, and the retrieval methods that describe each colour channel apart."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sidelight.arrays import Floats, Pixels
from sidelight.features.views import Method, Parameters, Views
from sidelight.photo import LUMA, Photo
from sidelight.runtime.jit import kernel

CHANNELS = 3


def grey_plane(photo: Photo) -> Floats:
    """A new float32 (H, W) array of the photo's brightness, on the scale of its pixels."""
    if not photo.has_colour:
        return photo.pixels.astype(np.float32)
    plane = np.empty(photo.shape, np.float32)
    _mix_channels(photo.channels.reshape(-1), plane.reshape(-1))
    return plane


def filled_plane(photo: Photo) -> Floats:
    """`grey_plane` with the surface's mean under the mask, so that what lies there cannot blur in."""
    plane = grey_plane(photo)
    if photo.mask is not None:
        plane *= photo.mask
        np.putmask(plane, ~photo.mask, plane.sum() / photo.area)
    return plane


@kernel
def _split_channels(interleaved: Pixels, red: Pixels, green: Pixels, blue: Pixels) -> None:
    for i in range(len(red)):
        red[i], green[i], blue[i] = interleaved[3 * i], interleaved[3 * i + 1], interleaved[3 * i + 2]


@kernel
def _mix_channels(interleaved: Pixels, grey: Floats) -> None:
    red, green, blue = np.float32(LUMA[0]), np.float32(LUMA[1]), np.float32(LUMA[2])
    for i in range(len(grey)):
        grey[i] = red * interleaved[3 * i] + green * interleaved[3 * i + 1] + blue * interleaved[3 * i + 2]


def channelwise_method(
    describe_grey: Callable[[Photo], Floats],
    parameters: Parameters,
    *,
    close_grey: float,
    close_colour: float,
) -> Method:
    """The L1 method that joins `describe_grey` of red, green and blue. `parameters` are for an index to store.

    A grey photo counts as three equal channels, so all vectors have one length and all distances one scale.
    """
    channels = _Channels(describe_grey)
    return Method("l1", channels.describe, channels.views, channels.views, close_grey, close_colour, parameters)


@dataclass(frozen=True)
class _Channels:
    describe_grey: Callable[[Photo], Floats]

    def describe(self, photo: Photo) -> Floats:
        if not photo.has_colour:
            return np.concatenate(CHANNELS * [self.describe_grey(photo)], dtype=np.float32)
        planes = np.empty((CHANNELS, *photo.shape), photo.pixels.dtype)
        _split_channels(photo.channels.reshape(-1), *planes.reshape(CHANNELS, -1))
        return np.concatenate([self.describe_grey(Photo(plane, photo.mask)) for plane in planes], dtype=np.float32)

    def views(self, photo: Photo) -> Views:
        # Three times one channel gives the L1 distances of three equal channels, in a third of the space.
        grey = CHANNELS * self.describe_grey(photo).astype(np.float32)
        return Views(grey[None], self.describe(photo)[None] if photo.has_colour else None)
