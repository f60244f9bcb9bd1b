"""The pictures of an import: from the file itself or from its folder, never from an address."""

import base64
import hashlib
import re
import struct
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import unquote

from auditor.domain.transcript import Image, Placeholder
from auditor.importers import limits

_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+://|[/\\]{2}", re.IGNORECASE)
_JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


class Images:
    """Gathers images' bytes by hash. One that can't be taken becomes a placeholder."""

    def __init__(
        self, folders: Sequence[Path] = (), held: Callable[[str], bool] = lambda sha256: False
    ) -> None:
        """A path may start from any of `folders`, and must end inside one.

        `held` says whether the project has an image already.
        """
        self._folders, self._held = [folder.resolve() for folder in folders], held
        self._found: dict[Image, bytes] = {}
        self._seen: dict[str, Image] = {}
        self.waiting = 0
        """How many bytes `take` would give."""

    def take(self) -> dict[Image, bytes]:
        """Hand over the images that were found since the last call."""
        found, self._found, self.waiting = self._found, {}, 0
        return found

    def at(self, place: str) -> Image | Placeholder:
        """The image in a data URI, or at a path."""
        if place.startswith("data:"):
            return self.encoded(place.partition(",")[2])
        if place == "<base64-data-removed>":  # Inspect's mark, under --no-log-images.
            return _left_out(place.encode(), "the log was written without it")
        if place.startswith("file://"):
            place = unquote(place.removeprefix("file://"))
        if _ADDRESS.match(place):
            return _left_out(place.encode(), f"only its address is given, {place[:300]}")
        if len(place) > 1000 or place.startswith(("iVBORw0K", "/9j/", "R0lGOD", "UklGR")):
            return self.encoded(place)
        try:
            for folder in self._folders:
                path = (folder / place).resolve()
                if any(map(path.is_relative_to, self._folders)) and path.is_file():
                    with path.open("rb") as file:
                        return self._keep(file.read(limits.IMAGE_BYTES + 1))
        except (OSError, ValueError, RuntimeError):
            return _left_out(place.encode(), f"{place} can't be read")
        return _left_out(place.encode(), f"{place} is not in the imported folder")

    def encoded(self, text: str) -> Image | Placeholder:
        """The image in base64 text, of either alphabet."""
        standard = text.replace("-", "+").replace("_", "/")
        try:
            return self._keep(base64.b64decode(f"{standard}=="))
        except ValueError:
            return _left_out(text.encode(), "its data is damaged")

    def known(self, sha256: str, media_type: str) -> Image | Placeholder:
        """An image that is given by its hash alone."""
        if sha256 in self._seen or self._held(sha256):
            return self._seen.get(sha256) or Image(sha256, media_type)
        return Placeholder("image", sha256, "the file gives only its hash")

    def _keep(self, data: bytes) -> Image | Placeholder:
        if len(data) > limits.IMAGE_BYTES:
            return _left_out(data, f"larger than {limits.IMAGE_BYTES // limits.MB} MB")
        sha256 = hashlib.sha256(data).hexdigest()
        if sha256 not in self._seen:
            media_type, width, height = _header(data)
            if not width or not height:
                return _left_out(data, "not a PNG, JPEG, GIF or WebP picture")
            if width * height > limits.IMAGE_PIXELS:
                return _left_out(data, f"more than {limits.IMAGE_PIXELS // 10**6} megapixels")
            self._seen[sha256] = image = Image(sha256, media_type)
            self._found[image] = data
            self.waiting += len(data)
        return self._seen[sha256]


def _left_out(given: bytes, why: str) -> Placeholder:
    return Placeholder("image", hashlib.sha256(given).hexdigest(), why)


def _header(data: bytes) -> tuple[str, int, int]:
    """A picture's media type, width and height, without decoding it. Zeros if it is none."""
    try:
        if data.startswith(b"\x89PNG\r\n\x1a\n"):
            width, height = struct.unpack_from(">II", data, 16)
            return "image/png", width, height
        if data.startswith((b"GIF87a", b"GIF89a")):
            width, height = struct.unpack_from("<HH", data, 6)
            return "image/gif", width, height
        if data.startswith(b"\xff\xd8"):
            return "image/jpeg", *_jpeg_size(data)
        if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
            return "image/webp", *_webp_size(data)
    except (struct.error, IndexError):
        pass
    return "", 0, 0


def _jpeg_size(data: bytes) -> tuple[int, int]:
    at = 2
    while data[at] == 0xFF:
        if data[at + 1] in _JPEG_FRAMES:
            height, width = struct.unpack_from(">HH", data, at + 5)
            return width, height
        at += 1 if data[at + 1] == 0xFF else 2 + int.from_bytes(data[at + 2 : at + 4])
    return 0, 0


def _webp_size(data: bytes) -> tuple[int, int]:
    if data[12:16] == b"VP8X":
        width, height = (int.from_bytes(data[at : at + 3], "little") for at in (24, 27))
        return width + 1, height + 1
    if data[12:16] == b"VP8L":
        (bits,) = struct.unpack_from("<I", data, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = struct.unpack_from("<HH", data, 26)
    return width & 0x3FFF, height & 0x3FFF
