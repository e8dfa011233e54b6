"""Versioned files of arrays: an `.npz` whose array `header` holds JSON text. Reading one runs no code from it."""

import json
import math
import os
import struct
import zipfile
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from sidelight.errors import StorageError
from sidelight.io.files import PathLike, atomic_write, open_regular
from sidelight.io.names import describe_error, printable

HEADER = "header"
MIB = 2**20

MAX_ARRAYS = 1000
MAX_ARRAY_BYTES = 2048 * MIB
MAX_HEADER_BYTES = 16 * MIB
MAX_INFLATION_BYTES = 64 * MIB
"""How much larger than the file its arrays may be. We do not compress, but a user's tool may have."""
MAX_DIRECTORY_BYTES = MIB
"""Ample for the names of `MAX_ARRAYS` arrays. `zipfile` parses a directory of any size before it can be counted."""

ZIP_END = struct.Struct("<4s6xHI6x")
"""A zip file's last record: its signature, the number of members and the size of their directory."""
PLAIN_KINDS = "biufcSU"
"""Numbers and text. An array of objects would need pickle."""


class _Refusal(Exception):
    """A cause, still without the file's name."""


def write_archive(
    path: PathLike, kind: str, version: int, meta: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    """Write `arrays` and the JSON values in `meta` atomically. The same content always gives the same bytes."""
    header = json.dumps({"kind": kind, "version": version, "meta": dict(meta)}).encode()
    members = dict(**{HEADER: np.frombuffer(header, np.uint8)}, **arrays)
    try:
        _check_limits({name: array.nbytes for name, array in members.items()})
    except _Refusal as refusal:
        raise StorageError(f"{printable(path)}: cannot be written: {refusal}") from None
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in members.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)


def read_archive(path: PathLike, kind: str, newest_version: int) -> tuple[int, dict[str, Any], dict[str, NDArray[Any]]]:
    """The version, JSON values and arrays of a file from `write_archive`. Sizes are checked before memory is taken."""
    try:
        file = open_regular(path)
    except OSError as error:
        raise StorageError(f"{printable(path)}: {describe_error(error)}") from error
    try:
        with file:
            return _read(file, kind, newest_version)
    except _Refusal as refusal:
        raise StorageError(f"{printable(path)}: {refusal}") from None
    except Exception as error:  # zipfile, zlib, json and NumPy raise a dozen classes between them.
        raise StorageError(f"{printable(path)}: the {kind} file is damaged ({describe_error(error)})") from error


def _read(file: BinaryIO, kind: str, newest_version: int) -> tuple[int, dict[str, Any], dict[str, NDArray[Any]]]:
    if file.read(2) != b"PK":
        raise _Refusal(f"not a sidelight {kind} file")
    count = _count_members(file)
    file_size = file.seek(0, os.SEEK_END)
    with zipfile.ZipFile(file) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        if len(members) != count:
            raise ValueError("its list of arrays is incomplete")
        if HEADER not in members:
            raise _Refusal(f"not a sidelight {kind} file")
        sizes = {name: member.file_size for name, member in members.items()}
        _check_limits(sizes)
        if sum(sizes.values()) > file_size + MAX_INFLATION_BYTES:
            raise _Refusal(
                f"its arrays exceed the file's size by more than the limit of {MAX_INFLATION_BYTES // MIB} MiB"
            )
        header = json.loads(_read_array(archive, members.pop(HEADER)).tobytes())
        _check_header(header, kind, newest_version)
        return header["version"], header["meta"], {name: _read_array(archive, entry) for name, entry in members.items()}


def _count_members(file: BinaryIO) -> int:
    file.seek(-ZIP_END.size, os.SEEK_END)
    signature, count, size = ZIP_END.unpack(file.read())
    if signature != b"PK\x05\x06":
        raise ValueError("its end is missing")
    if size > MAX_DIRECTORY_BYTES:
        raise _Refusal(f"it lists more than the limit of {MAX_ARRAYS} arrays")
    return int(count)


def _check_limits(sizes: Mapping[str, int]) -> None:
    if len(sizes) > MAX_ARRAYS:
        raise _Refusal(f"it lists more than the limit of {MAX_ARRAYS} arrays")
    if sizes[HEADER] > MAX_HEADER_BYTES:
        raise _Refusal(f"its header exceeds the limit of {MAX_HEADER_BYTES // MIB} MiB")
    if sum(sizes.values()) > MAX_ARRAY_BYTES:
        raise _Refusal(f"its arrays exceed the limit of {MAX_ARRAY_BYTES // MIB} MiB")


def _check_header(header: Any, kind: str, newest_version: int) -> None:
    if not isinstance(header, dict) or header.get("kind") != kind:
        raise _Refusal(f"not a sidelight {kind} file")
    version = header.get("version")
    if type(version) is not int or version < 1:
        raise ValueError("it has no version")
    if version > newest_version:
        raise _Refusal(
            f"written by a newer release (format {version}; this one reads up to {newest_version}). Upgrade sidelight"
        )
    if not isinstance(header.get("meta"), dict):
        raise ValueError("its header is incomplete")


def _read_array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> NDArray[Any]:
    # zipfile bounds what one read may unpack for these two methods only.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{entry.filename} has an unknown compression")
    with archive.open(entry) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if dtype.kind not in PLAIN_KINDS or not dtype.itemsize:
            raise ValueError(f"{entry.filename} holds neither numbers nor text")
        if member.tell() + math.prod(shape) * dtype.itemsize != entry.file_size:
            raise ValueError(f"{entry.filename} is not the size that it declares")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)
