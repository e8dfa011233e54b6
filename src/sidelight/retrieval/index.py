"""Find the surfaces nearest to a photo."""

import logging
import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from sidelight.batch import Images, OnSkip, apply, image_list, run
from sidelight.errors import OptionError, StorageError
from sidelight.features.views import Views
from sidelight.io.files import PathLike
from sidelight.io.images import ImageLike
from sidelight.photo import Region, WholeFile
from sidelight.retrieval import map_sets
from sidelight.retrieval.closeness import RIVALS, close_limit, similarity
from sidelight.retrieval.distances import scan
from sidelight.retrieval.memory import MemoryStore
from sidelight.retrieval.methods import get_method
from sidelight.retrieval.store.folder_store import HOME, FolderStore
from sidelight.retrieval.store.updating import Changes, rebuild, update
from sidelight.runtime.cores import Progress
from sidelight.wording import printable

if TYPE_CHECKING:
    from sidelight.retrieval.groups import Member
    from sidelight.retrieval.proofs import Source


@dataclass(frozen=True)
class Match:
    """One result of a search.

    Example:
        >>> index = Index()
        >>> index.add(["sidelight-demo/test/rock.png"], ["rock"])
        >>> [match] = index.search("sidelight-demo/test/rock.png")
        >>> match.name, round(match.similarity, 2), match.close
        ('rock', 1.0, True)
    """

    name: str
    """As given to `add`, or the path relative to the folder of a stored index, with forward slashes."""
    distance: float
    """In the method's own units: for "signature" and "deep" 1 − cosine, allowing for size and layout; else L1."""
    similarity: float
    """1 for the same photo, 0.5 at the limit of `close`, and near 0 for an unrelated surface."""
    close: bool
    """Whether this is likely the same surface."""


class Index:
    """Photos to search among, whatever their lighting: in memory, or with `Index.open` stored beside a folder.

    Any thread may call any method. A search during an update sees the photos that are finished.

    Args:
        method: How photos are described: "signature", "deep", "gmrf", "car", "gabor" or "steerable".

    Example:
        >>> index = Index()
        >>> index.add(["sidelight-demo/test/rock.png", "sidelight-demo/test/weave.png"], ["rock", "weave"])
        >>> index.search("sidelight-demo/train/weave/000_slant0_tilt0.png")[0].name
        'weave'
    """

    _store: MemoryStore | FolderStore

    def __init__(self, method: str = "signature") -> None:
        self.method = method
        self._method = get_method(method)
        self._store = MemoryStore()
        self.all_files = False

    @classmethod
    def open(
        cls, folder: PathLike, method: str = "signature", path: PathLike | None = None, *, all_files: bool = False
    ) -> Self:
        """The stored index of a folder, as the last `update` left it. Without one yet, it is empty.

        Args:
            folder: Holds the photos, at any depth.
            method: As for `Index`. Each method has a file of its own.
            path: The folder that keeps the index: by default `folder/.sidelight`, or the user's cache if that cannot
                be written.
            all_files: Also index the normal, roughness and other maps of PBR materials.

        Example:
            >>> Index.open("sidelight-demo/library").path.name
            '.sidelight'
        """
        index = cls.__new__(cls)
        index._store = store = FolderStore.locate(folder, method, path)
        index.method, index._method, index.all_files = method, store.method, all_files
        if store.is_outdated:
            logging.getLogger(__name__).warning(
                "%s: was built with older weights or settings. It still works; for the new ones, run: %s",
                printable(store.file),
                index._rebuild_command(),
            )
        return index

    @property
    def folder(self) -> Path | None:
        """The folder of photos. None for an index in memory."""
        return self._store.folder if isinstance(self._store, FolderStore) else None

    @property
    def path(self) -> Path | None:
        """The folder that holds the stored index. None for an index in memory."""
        return self._store.file.parent if isinstance(self._store, FolderStore) else None

    @property
    def names(self) -> list[str]:
        """In the order added, or sorted for a stored index."""
        return self._store.names()

    def __len__(self) -> int:
        return len(self._store)

    def __contains__(self, name: str) -> bool:
        return name in self._store

    def __getstate__(self) -> dict[str, Any]:
        """Another process opens a stored index for itself, and gets a copy of one in memory."""
        if isinstance(self._store, MemoryStore):
            return vars(self) | {"_method": self._method.parameters}
        return {"folder": self.folder, "method": self.method, "path": self.path, "all_files": self.all_files}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "folder" in state:
            vars(self).update(vars(self.open(**state)))
        else:
            vars(self).update(state, _method=get_method(state["method"], state["_method"]))

    def __repr__(self) -> str:
        if self.folder is None:
            return f"Index({self.method!r})"
        return f"Index.open({str(self.folder)!r}, {self.method!r})"

    def add(
        self, images: Images, names: Sequence[str], *, progress: Progress | None = None, on_skip: OnSkip | None = None
    ) -> None:
        """Add images to an index in memory.

        Args:
            images: A sequence of paths, Pillow images or arrays, or a stacked array. The path of a PBR set's colour
                map stands for the whole material.
            names: One for each image. They may repeat.
            progress: Called with how many images are done, and how many there are.
            on_skip: Called with the position and error of each image that cannot be used. Without it, the error is
                raised and nothing is added.

        Example:
            >>> index = Index()
            >>> index.add(["sidelight-demo/test/rock.png", "missing.png"], ["a", "b"], on_skip=lambda *skipped: None)
            >>> index.names
            ['a']
        """
        if isinstance(self._store, FolderStore):
            raise OptionError("a stored index follows its folder: put the photos there and call update()")
        images = image_list(images)
        if isinstance(names, str):
            raise OptionError(f"expected a name for each image, not the one string {names!r}")
        if len(images) != len(names):
            raise OptionError(f"there are {len(images)} images but {len(names)} names")
        names = names.tolist() if isinstance(names, np.ndarray) else list(names)
        described = dict(run(self._describe, images, progress=progress, on_skip=on_skip))
        self._store.add([names[position] for position in described], list(described.values()))

    def _describe(self, image: ImageLike) -> tuple[Views, "Source"]:
        if not isinstance(image, str | os.PathLike):
            from sidelight.retrieval.proofs import describe  # A search of a stored index needs none of it.

            return describe(self._method, image)
        maps, path = self._material(image), Path(image).absolute()
        views = apply(self._method.entry_views, image) if maps is None else map_sets.entry_views(self._method, maps)
        return views, WholeFile(str(path)) if isinstance(image, WholeFile) else path

    def update(
        self, *, progress: Progress | None = None, on_skip: OnSkip | None = None, scheduler: str | None = None
    ) -> Changes:
        """Bring a stored index in line with its folder, describing only content that it has not seen.

        However the update ends, what it finished is kept.

        Args:
            progress: Called with how many files have been read, and how many are to be.
            on_skip: Called with the position and error of each photo that cannot be used. Without it, the error goes
                to the log. The rest goes on.
            scheduler: The address of a Dask scheduler whose workers see the folder.

        Returns:
            How many files were described, reused, unchanged, removed and skipped.

        Example:
            >>> index = Index.open("sidelight-demo/library")
            >>> index.update().total == len(index), index.update().described
            (True, 0)
        """
        store = self._folder_store()
        return update(store, all_files=self.all_files, progress=progress, on_skip=on_skip, scheduler=scheduler)

    def rebuild(
        self, *, progress: Progress | None = None, on_skip: OnSkip | None = None, scheduler: str | None = None
    ) -> Changes:
        """Describe every photo of a stored index again, with this release's weights and settings.

        The old index goes on answering until the new one is complete, and is then replaced in one step. A rebuild that
        is cut short carries on where it stopped. The arguments and the result are those of `update`.

        Example:
            >>> index = Index.open("sidelight-demo/library")
            >>> index.rebuild().described == len(index)
            True
        """
        store = self._folder_store()
        changes = rebuild(store, all_files=self.all_files, progress=progress, on_skip=on_skip, scheduler=scheduler)
        self._store = store = FolderStore(store.folder, self.method, store.file)
        self._method = store.method
        return changes

    def _folder_store(self) -> FolderStore:
        if isinstance(self._store, MemoryStore):
            raise OptionError("an index in memory has no folder to follow: use add(), or Index.open(folder)")
        return self._store

    def _material(self, image: ImageLike) -> map_sets.MapSet | None:
        """The PBR set that this index takes `image` for, if it is the path of a set's colour map."""
        return None if self.all_files or self._method.material_lights is None else map_sets.set_of(image)

    def search(
        self,
        image: ImageLike,
        n: int = 10,
        region: Region | None = None,
        *,
        mask: ImageLike | None = None,
        ignore_colour: bool = False,
    ) -> list[Match]:
        """Find the photos that are nearest to an image.

        Args:
            image: A path, a Pillow image or an array. A plain surround is left out. Without `region` or `mask`, the
                path of a PBR set's colour map stands for the whole material.
            n: The most results to give.
            region: The part to use, as (X, Y, width, height) in pixels from the top left.
            mask: An image or boolean array of the photo's size, true or white on the surface.
            ignore_colour: Compare structure alone, as a grey query does.

        Returns:
            The matches, nearest first.

        Example:
            >>> index = Index.open("sidelight-demo/library")
            >>> changes = index.update()
            >>> [match.name for match in index.search("sidelight-demo/test/rock.png", n=1)]
            ['rock.png']
        """
        if not isinstance(n, Integral) or n < 1:
            raise OptionError(f"the number of results must be a whole number, 1 or more, not {n!r}")
        if region is None and mask is None and (maps := self._material(image)):
            query = map_sets.query_views(self._method, maps)
        else:
            query = apply(self._method.query_views, image, region=region, mask=mask)
        return self.search_views(query.without_colour() if ignore_colour else query, n)

    def search_views(self, query: Views, n: int = 10) -> list[Match]:
        """As `search`, for a query that this index's method has already described."""
        count = max(n, 1 + RIVALS)
        names, galleries = self._store.candidates(query, count)
        distances, unit = scan(self._method, query, *galleries)
        furthest = np.partition(distances, count - 1)[count - 1] if count < len(distances) else np.inf
        within = np.flatnonzero(distances <= furthest)
        ranked = within[np.argsort(distances[within], kind="stable")]
        nearest, close = ranked[:n], close_limit(self._method, unit, distances[ranked])
        found = (column.tolist() for column in (nearest, distances[nearest], similarity(distances[nearest], close)))
        return [
            Match(names[position], distance, alike, distance < close)
            for position, distance, alike in zip(*found, strict=True)
        ]

    def groups(self, duplicates: bool = False) -> list[list[str]]:
        """Sort the photos into groups that show the same surface. A photo that is like no other is left out.

        Args:
            duplicates: Group only copies of one image: resized, turned, mirrored, trimmed or recompressed. Each
                pair is confirmed on its pixels, so a file that has gone or changed is left out, with a notice.

        Returns:
            Lists of two or more names, the longest first. Each starts with its most typical photo, or with the copy
            that shows the most.

        Example:
            >>> from PIL import Image
            >>> rock, index = Image.open("sidelight-demo/test/rock.png"), Index()
            >>> index.add([rock, "sidelight-demo/test/weave.png", rock.rotate(90).reduce(2)], ["a", "b", "c"])
            >>> index.groups(duplicates=True)
            [['a', 'c']]
        """
        return [[member.name for member in group] for group in self.group_members(duplicates)]

    def group_members(self, duplicates: bool = False, *, progress: Progress | None = None) -> list[list["Member"]]:
        """As `groups`, with the `name` and the `similarity` of each photo. `progress` is as for `add`."""
        from sidelight.retrieval.groups import find_groups  # SciPy's clustering is slow to import.

        self.check_grouping(duplicates)
        return find_groups(self._store, self._method, duplicates=duplicates, progress=progress)

    def check_grouping(self, duplicates: bool = False) -> None:
        """Raise if this index cannot give such groups."""
        if self._method.any_way is None:
            raise OptionError(f'groups need the method "signature" or "deep", not "{self.method}"')
        if duplicates and "layout" not in self._method.parameters:
            raise StorageError(f"this index is too old to tell copies; first run: {self._rebuild_command()}")

    def _rebuild_command(self) -> str:
        store = self._folder_store()
        words = ["sidelight", "index", str(store.folder), "--rebuild"]
        words += [] if self.method == "signature" else ["--method", self.method]
        words += ["--index", str(store.file.parent)] if store.file.parent != store.folder / HOME else []
        return printable(shlex.join([*words, "--all-files"] if self.all_files else words))

    def close(self) -> None:
        """Free the memory that searches keep. No file stays open between calls, so this is optional."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()
