"""What the library raises. Every message is one line: the file, where there is one, then the cause."""


class SidelightError(Exception):
    """Base of every error that sidelight raises on purpose."""


class OptionError(SidelightError, ValueError):
    """An argument has a value that makes no sense."""


class ImageError(SidelightError, ValueError):
    """One image cannot be used. A batch may skip it and go on."""


class NoTextureError(ImageError):
    """The image is plain, so there is nothing to recognise."""


class TooSmallError(ImageError):
    """The image has too few pixels for the method."""


class CollectionError(SidelightError, ValueError):
    """A folder of photos, or the file that lists its lights, cannot be read."""


class TrainingError(SidelightError, ValueError):
    """The photos or lights are not enough to fit a model, or the model has not been fitted."""


class StorageError(SidelightError):
    """A model, index or output cannot be read or written."""


class ClusterError(SidelightError):
    """The Dask cluster cannot do the work."""


class MissingExtraError(SidelightError, ImportError):
    """An optional dependency is not installed."""

    @classmethod
    def needed_for(cls, purpose: str, extra: str) -> "MissingExtraError":
        return cls(f'{purpose} needs the "{extra}" extra. In a sidelight checkout, run: pip install ".[{extra}]"')
