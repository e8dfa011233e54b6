"""Versioned files of arrays: an `.npz` whose array `header` holds JSON text. Reading one runs no code from it."""

import json
import os
import struct
import zipfile
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from sidelight.errors import StorageError
from sidelight.io.files import PathLike, atomic_write, open_regular
from sidelight.wording import blaming, describe_error, printable

MAX_ARRAYS, MAX_ARRAYS_MIB, MAX_HEADER_MIB = 1000, 2048, 16
TOO_MANY = f"it lists more than the limit of {MAX_ARRAYS} arrays"
MAX_INFLATION_MIB = 64
"""How much larger than the file its arrays may be. We do not compress, but a user's tool may have."""
ZIP_END = struct.Struct("<10xHI6x")
"""The number of members and the size of their list. `zipfile` would parse a list of any size, and never counts it."""

Arrays = Mapping[str, NDArray[Any]]
Contents = tuple[int, dict[str, Any], dict[str, NDArray[Any]]]


def write_archive(path: PathLike, kind: str, version: int, meta: Mapping[str, Any], arrays: Arrays) -> None:
    """Write `arrays` and the JSON values in `meta` atomically. The same content always gives the same bytes."""
    header = json.dumps({"kind": kind, "version": version, "meta": dict(meta)}).encode()
    members = dict(header=np.frombuffer(header, np.uint8), **arrays)
    if excess := _excess({name: array.nbytes for name, array in members.items()}):
        raise StorageError(f"{printable(path)}: cannot be written: {excess}")
    with atomic_write(path) as file:
        np.savez(file, allow_pickle=False, **members)


def read_archive(path: PathLike, kind: str, newest_version: int) -> Contents:
    """The version, JSON values and arrays of a file from `write_archive`. Sizes are checked before memory is taken."""
    with blaming(path), open_regular(path) as file:
        try:
            return _read(file, kind, newest_version)
        except StorageError as refusal:
            raise StorageError(f"{printable(path)}: {refusal}") from None
        except Exception as error:  # zipfile, zlib, json and NumPy raise a dozen classes between them.
            raise StorageError(f"{printable(path)}: the {kind} file is damaged ({describe_error(error)})") from error


def _read(file: BinaryIO, kind: str, newest: int) -> Contents:
    foreign = StorageError(f"not a sidelight {kind} file")
    if file.read(2) != b"PK":
        raise foreign
    if not zipfile.is_zipfile(file):
        raise EOFError("its end is missing")
    file_size = file.seek(-ZIP_END.size, os.SEEK_END) + ZIP_END.size
    count, list_size = ZIP_END.unpack(file.read())
    if list_size > MAX_ARRAYS << 10:
        raise StorageError(TOO_MANY)
    with zipfile.ZipFile(file) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        if len(members) != count:
            raise ValueError("its list of arrays is incomplete")
        if excess := _excess({name: member.file_size for name, member in members.items()}, file_size):
            raise StorageError(excess)
        header = json.loads(_read_array(archive, members.pop("header")).tobytes()) if "header" in members else None
        if not isinstance(header, dict) or header.get("kind") != kind:
            raise foreign
        if type(version := header.get("version")) is int and version > newest:
            raise StorageError(
                f"written by a newer release (format {version}; this one reads up to {newest}). Upgrade sidelight"
            )
        if type(version) is not int or version < 1 or not isinstance(header.get("meta"), dict):
            raise ValueError("its header is incomplete")
        return version, header["meta"], {name: _read_array(archive, member) for name, member in members.items()}


def _excess(sizes: Mapping[str, int], file_size: int = MAX_ARRAYS_MIB << 20) -> str | None:
    """Which limit these sizes in bytes exceed, if any."""
    if len(sizes) > MAX_ARRAYS:
        return TOO_MANY
    if sizes.get("header", 0) > MAX_HEADER_MIB << 20:
        return f"its header exceeds the limit of {MAX_HEADER_MIB} MiB"
    if sum(sizes.values()) > MAX_ARRAYS_MIB << 20:
        return f"its arrays exceed the limit of {MAX_ARRAYS_MIB} MiB"
    if sum(sizes.values()) > file_size + (MAX_INFLATION_MIB << 20):
        return f"its arrays exceed the file's size by more than the limit of {MAX_INFLATION_MIB} MiB"
    return None


def _read_array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> NDArray[Any]:
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # No other bounds what a read unpacks.
        raise ValueError(f"{entry.filename} has an unknown compression")
    with archive.open(entry) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # Reading to the end also tests the checksum.
            raise ValueError(f"{entry.filename} is not the size that it declares")
    if array.dtype.kind not in "biufcSU" or not array.itemsize:
        raise ValueError(f"{entry.filename} holds neither numbers nor text")
    return array
