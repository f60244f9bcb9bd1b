"""A transcript's images. Each is read and decoded when it comes into view, on another thread."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QByteArray, QObject, QSize, Qt, Signal
from PySide6.QtGui import QImage, QImageIOHandler, QImageReader, QPixmap
from PySide6.QtWidgets import QCheckBox, QLabel, QWidget

from auditor.domain.transcript import Image
from auditor.ui import tasks
from auditor.ui.widgets.basics import column, scrolling
from auditor.ui.widgets.dialog import Dialog

ImageSource = Callable[[str], bytes]
"""Gives an image's bytes by their hash."""

_FORMATS = (b"png", b"jpeg", b"gif", b"webp", b"bmp")
"""Not all that Qt reads: an SVG can refer to other files."""
_KEPT = 24
_ANY_SIZE = QSize(1 << 20, 1 << 20)


class Decoded(NamedTuple):
    image: QImage
    """Null if it can't be read."""
    full_size: QSize


def _within(size: QSize, room: QSize) -> QSize:
    fitted = size.scaled(room.boundedTo(size), Qt.AspectRatioMode.KeepAspectRatio)
    return fitted.expandedTo(QSize(1, 1))


def decode(data: bytes, room: QSize = _ANY_SIZE) -> Decoded:
    """No larger than `room`, which for a JPEG also saves most of the work."""
    buffer = QBuffer()
    buffer.setData(QByteArray(data))
    reader = QImageReader(buffer)
    if reader.format().data() not in _FORMATS:
        return Decoded(QImage(), QSize())
    reader.setAutoTransform(True)
    turned = reader.transformation() & QImageIOHandler.Transformation.TransformationRotate90
    stored = reader.size()
    reader.setScaledSize(_within(stored, room.transposed() if turned else room))
    return Decoded(reader.read(), stored.transposed() if turned else stored)


class Pictures(QObject):
    arrived = Signal()

    def __init__(self, parent: QWidget, source: ImageSource) -> None:
        super().__init__(parent)
        self._owner, self._source = parent, source
        self._decoded: dict[str, tuple[Decoded, QSize]] = {}
        """By hash, with the room that it was decoded for."""
        self.loading = False

    def size_of(self, image: Image) -> QSize | None:
        decoded, _ = self._decoded.get(image.sha256, (None, None))
        return None if decoded is None or decoded.image.isNull() else decoded.full_size

    def fitted(self, image: Image, room: QSize) -> QImage | None:
        """The best so far: None at first, or too small until a better one has `arrived`."""
        key = image.sha256
        decoded, had = self._decoded.get(key, (None, QSize(0, 0)))
        # One at a time, so that scrolling past many queues up none.
        if not self.loading and (wanted := had.expandedTo(room)) != had:
            self.loading = True
            tasks.start(
                self._owner,
                lambda: decode(self._source(key), wanted),
                lambda result: self._keep(key, result, wanted),
                lambda _: self._keep(key, Decoded(QImage(), QSize()), _ANY_SIZE),
            )
        return None if decoded is None else decoded.image

    def _keep(self, key: str, decoded: Decoded, room: QSize) -> None:
        if len(self._decoded) >= _KEPT:
            del self._decoded[next(iter(self._decoded))]
        self._decoded[key], self.loading = (decoded, room), False
        self.arrived.emit()

    def open(self, image: Image) -> None:
        """Show the whole of it, in a dialog that also offers its full size."""
        tasks.start(self._owner, lambda: decode(self._source(image.sha256)).image, self._show)

    def _show(self, decoded: QImage) -> None:
        size = _within(decoded.size(), self._owner.window().size() - QSize(140, 190))
        whole = decoded.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)
        label, full = QLabel(alignment=Qt.AlignmentFlag.AlignCenter), QCheckBox("Full size")
        label.setPixmap(QPixmap.fromImage(whole))
        full.toggled.connect(
            lambda on: label.setPixmap(QPixmap.fromImage(decoded if on else whole))
        )
        area = scrolling(column(label), "Image")
        area.setMinimumSize(size + QSize(16, 16))
        dialog = Dialog(self._owner, f"Image, {decoded.width():,} × {decoded.height():,}", area)
        if size != decoded.size():
            dialog.buttons.insertWidget(0, full)
        dialog.open()
