"""Python's values, as the library's options."""

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import CaseError

Place = str | os.PathLike[str]
Case = Place | Mapping[str, Any]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a {type(value).__name__} has no place in it")


def _as_yaml(value: Any, what: str) -> str:
    try:
        return json.dumps(value, default=_plain, ensure_ascii=False, allow_nan=False, indent=1)
    except (TypeError, ValueError, RecursionError) as cause:
        raise CaseError(f"{what}: {cause}") from None


def _encode(text: str) -> bytes:
    if "\0" in text:
        raise CaseError(f"{text[:60]!r} holds a zero character")
    return text.encode(errors="surrogateescape")


def listed(
    case: Case | None, settings: Mapping[str, Any], flags: Mapping[str, Any]
) -> Iterator[tuple[bytes, bytes | None]]:
    """Each option's name and value. A string in `settings` is read as --set reads it."""
    if isinstance(case, Mapping):
        yield b"case-text", _encode(_as_yaml(case, "the case"))
    elif isinstance(case, str | os.PathLike):
        yield b"case", _encode(os.fspath(case))
    elif case is not None or not (flags.get("restart") or flags.get("resume")):
        raise CaseError(f"the case must be a path or a dict, not {type(case).__name__}")
    for key, value in settings.items():
        text = value if isinstance(value, str) else _as_yaml(value, f"set {key}")
        yield b"set", _encode(f"{key}={text}")
    for name, value in flags.items():
        if value is not None and value is not False:
            yield _encode(name.replace("_", "-")), None if value is True else _encode(str(value))


def as_labels(labels: ArrayLike) -> NDArray[np.uint16]:
    """With the shape (nz, ny, nx), in C's order."""
    array = np.asarray(labels)
    if array.dtype.kind not in "biu":
        raise CaseError(f"labels must be integers or bool, not {array.dtype}: segment it first")
    if not 1 <= array.ndim <= 3 or array.size == 0:
        raise CaseError(f"labels must have the shape (nz, ny, nx) or (ny, nx), not {array.shape}")
    if not np.can_cast(array.dtype, np.uint16):
        least, most = int(array.min()), int(array.max())
        if least < 0 or most > np.iinfo(np.uint16).max:
            raise CaseError(f"labels must lie from 0 to 65535, not from {least} to {most}")
    shape = (1,) * (3 - array.ndim) + array.shape
    return np.ascontiguousarray(array, np.uint16).reshape(shape)
