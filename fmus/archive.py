"""Packs and unpacks FMU and SSP archives."""

import errno
import hashlib
import io
import lzma
import shutil
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from . import cache
from .errors import BadInputError, shown

MOST_UNPACKED_BYTES = 4 << 30
MOST_ENTRIES = 100_000
_DEEPEST = 100
# What zipfile and its decompressors raise for a damaged archive, besides OSError.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError),
    *(OverflowError, MemoryError),
)


def packed(files: Mapping[str, bytes]) -> bytes:
    """Returns a zip archive of the files. The same files always give the same bytes."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if "binaries/" in name else 0o100644) << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def unpacked(file: Path) -> Path:
    """Returns the folder in the cache that holds the archive's contents."""
    try:
        with file.open("rb") as stream:
            content = hashlib.file_digest(stream, "sha256").hexdigest()
            # From the same stream, in case the file is replaced meanwhile.
            return cache.entry("unpacked", content, lambda to: _extract(stream, to))
    except OSError as error:
        raise BadInputError(f"cannot read {file}: {error.strerror}") from None


def _extract(file: BinaryIO, folder: Path) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            entries = archive.infolist()
            if (
                len(entries) > MOST_ENTRIES
                or sum(e.file_size for e in entries) > MOST_UNPACKED_BYTES
            ):
                raise BadInputError(
                    f"it unpacks to more than {MOST_UNPACKED_BYTES >> 30} GiB "
                    f"or {MOST_ENTRIES} files"
                )
            for entry in entries:
                _extract_entry(archive, entry, folder)
    except DAMAGE as error:
        reason = str(error) or "it is damaged"
        raise BadInputError(f"it is not a readable zip archive: {reason}") from None
    except (FileExistsError, NotADirectoryError, IsADirectoryError):
        raise BadInputError("it uses one name for a file and a folder") from None
    except OSError as error:
        # Any other is the cache's fault, such as a full disk.
        if error.errno not in (None, errno.EINVAL, errno.ENAMETOOLONG):
            raise
        raise BadInputError(
            f"it is not a readable zip archive: {error.strerror or error}"
        ) from None


def _extract_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, folder: Path) -> None:
    # Some Windows tools write backslashes.
    name = entry.filename.replace("\\", "/")
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or ":" in name:
        raise BadInputError(f"it has an entry outside its folder: {shown(name)}")
    if not name or len(path.parts) > _DEEPEST:
        raise BadInputError(f"it has an entry with no name, or over {_DEEPEST} deep: {shown(name)}")
    target = folder / path
    if name.endswith("/"):
        target.mkdir(parents=True, exist_ok=True)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(entry) as source, target.open("wb") as sink:
        shutil.copyfileobj(source, sink)
    if entry.external_attr >> 16 & 0o100:
        target.chmod(0o755)
