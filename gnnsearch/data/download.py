"""Finds a benchmark's raw files in GNNSEARCH_DATA, or fetches them from their publisher."""

import hashlib
import os
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from gnnsearch.errors import GnnsearchError, InputError
from gnnsearch.files import atomic, cache_folder

CHECKSUMS = Path(__file__).with_name("checksums.txt")


def checked_files(folder: str, urls: Mapping[str, str]) -> Path:
    """The folder that holds these files, each of which has its known checksum. `urls` is keyed by file name."""
    lines = CHECKSUMS.read_text().splitlines()
    checksums = {name: checksum for checksum, name in map(str.split, lines)}
    given = _given(folder)
    if given and all((given / name).is_file() for name in urls):
        for name, url in urls.items():
            if hashlib.sha256((given / name).read_bytes()).hexdigest() != checksums[f"{folder}/{name}"]:
                raise InputError(
                    f"{given / name} is not the published file: its checksum differs. Replace it with {url}"
                )
        return given
    raw = cache_folder() / "downloads" / folder
    for name, url in urls.items():
        try:
            _fetch(url, raw / name, checksums[f"{folder}/{name}"])
        except (OSError, ValueError) as error:
            raise _failure(url, error, folder, "fetch these files into", urls) from error
    return raw


def unzipped_files(folder: str, url: str, prefix: str) -> Path:
    """The folder that holds the text files of a TU archive. The archive has no checksum, so check what they say."""
    given = _given(folder)
    if given and (given / f"{prefix}_A.txt").is_file():
        return given
    raw = cache_folder() / "downloads" / folder
    archive = raw / f"{prefix}.zip"
    try:
        _fetch(url, archive, None)
        with zipfile.ZipFile(archive) as members:
            for member in members.namelist():
                if Path(member).name.startswith(f"{prefix}_"):
                    with atomic(raw / Path(member).name) as scratch:
                        scratch.write_bytes(members.read(member))
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise _failure(url, error, folder, "unpack this archive's text files into", {archive.name: url}) from error
    finally:
        archive.unlink(missing_ok=True)  # A damaged one must not be trusted next time.
    return raw


def download_lock(name: str) -> FileLock:
    """Held while a benchmark is fetched and converted, so that processes which start together do it once."""
    folder = cache_folder() / "downloads"
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / f"{name}.lock")


def _given(folder: str) -> Path | None:
    root = os.environ.get("GNNSEARCH_DATA")
    return Path(root).expanduser() / folder / "raw" if root else None


def _fetch(url: str, path: Path, checksum: str | None) -> None:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=30)
    if not path.exists():
        print(f"Downloading {url}", file=sys.stderr)
    pooch.retrieve(url, checksum and f"sha256:{checksum}", path.name, path.parent, downloader=downloader)


def _failure(url: str, error: Exception, folder: str, action: str, urls: Mapping[str, str]) -> GnnsearchError:
    place = _given(folder) or f"DIR/{folder}/raw, and set GNNSEARCH_DATA=DIR"
    listed = "".join(f"\n  {address}" for address in urls.values())
    return GnnsearchError(f"could not download {url}: {error}\nTry again, or {action} {place}:{listed}")
