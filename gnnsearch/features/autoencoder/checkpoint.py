"""The file that holds a pretrained encoder: safetensors, with a JSON header as one of its arrays."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load

from gnnsearch.arrays import Arrays, digest, from_json, to_json, write_arrays
from gnnsearch.errors import InputError
from gnnsearch.features.autoencoder.settings import Pretraining

KIND, FORMAT = "gnnsearch wavelet encoder", 1


def write_checkpoint(path: Path, settings: Pretraining, seed: int, arrays: Arrays) -> None:
    header = {"kind": KIND, "format": FORMAT, "settings": settings.model_dump(), "seed": seed, "digest": digest(arrays)}
    try:
        write_arrays(path, arrays | {"header": from_json(header)})
    except OSError as error:
        raise InputError(f"cannot write the checkpoint {path}: {error.strerror}") from error


def read_checkpoint(path: Path) -> tuple[Pretraining, Arrays]:
    """The settings and the arrays in the file."""
    foreign = f"{path} is not a wavelet checkpoint; `gnnsearch pretrain --output FILE` writes one"
    try:
        arrays = load(path.read_bytes())
        header = to_json(arrays.pop("header"))
        kind, version = header["kind"], header["format"]
    except OSError as error:
        raise InputError(f"cannot read the checkpoint {path}: {error.strerror}") from error
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(foreign) from error
    if kind != KIND:
        raise InputError(foreign)
    if version != FORMAT:
        raise InputError(f"the checkpoint {path} has format {version}, and this gnnsearch reads format {FORMAT}")
    if header["digest"] != digest(arrays):
        raise InputError(f"the checkpoint {path} is damaged: its weights do not match its checksum")
    return Pretraining(**header["settings"]), arrays
