"""A transcript's images. Each is read and decoded when it comes into view, on another thread."""

from collections.abc import Callable

from PySide6.QtCore import QBuffer, QByteArray, QObject, QSize, Qt, Signal
from PySide6.QtGui import QImage, QImageReader, QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from auditor.domain.transcript import Image
from auditor.ui import tasks
from auditor.ui.widgets.basics import column, scrolling
from auditor.ui.widgets.dialog import Dialog

ImageSource = Callable[[str], bytes]
"""Gives an image's bytes by their hash."""

_FORMATS = (b"png", b"jpeg", b"gif", b"webp", b"bmp")
"""Not all that Qt reads: an SVG can refer to other files."""
_KEPT = 24
_LONGEST_SIDE = 1400
_FIT, _SMOOTH = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation


def decode(data: bytes) -> QImage:
    """A null image if it can't be read."""
    buffer = QBuffer()
    buffer.setData(QByteArray(data))
    reader = QImageReader(buffer)
    reader.setAutoTransform(True)
    return reader.read() if reader.format().data() in _FORMATS else QImage()


class Pictures(QObject):
    arrived = Signal()

    def __init__(self, parent: QWidget, source: ImageSource) -> None:
        super().__init__(parent)
        self._owner, self._source = parent, source
        self._decoded: dict[str, QImage] = {}
        self._fitted: dict[str, tuple[QSize, QImage]] = {}
        self.loading, self._wanted = False, ""

    def size_of(self, image: Image) -> QSize | None:
        decoded = self._decoded.get(image.sha256)
        return None if decoded is None or decoded.isNull() else decoded.size()

    def fitted(self, image: Image, room: QSize) -> QImage | None:
        """No larger than `room`. None until it has `arrived`; null if it can't be read."""
        key = image.sha256
        if (decoded := self._decoded.get(key)) is None:
            if not self.loading:  # One at a time, so that scrolling past many queues up none.
                self.loading, self._wanted = True, key
                tasks.start(self._owner, lambda: self._load(key, room), self._keep, self._failed)
        elif self._fitted[key][0] != room:
            self._fitted[key] = room, _within(decoded, room)
        return None if decoded is None else self._fitted[key][1]

    def _load(self, key: str, room: QSize) -> tuple[QImage, QSize, QImage]:
        decoded = _within(decode(self._source(key)), QSize(_LONGEST_SIDE, _LONGEST_SIDE))
        return decoded, room, _within(decoded, room)

    def _keep(self, loaded: tuple[QImage, QSize, QImage]) -> None:
        if len(self._decoded) >= _KEPT:
            oldest = next(iter(self._decoded))
            del self._decoded[oldest], self._fitted[oldest]
        self._decoded[self._wanted], self._fitted[self._wanted] = loaded[0], loaded[1:]
        self.loading = False
        self.arrived.emit()

    def _failed(self, _: Exception) -> None:
        self._keep((QImage(), QSize(), QImage()))

    def open(self, image: Image) -> None:
        """Show it at its full size, in a dialog."""
        tasks.start(self._owner, lambda: decode(self._source(image.sha256)), self._show)

    def _show(self, decoded: QImage) -> None:
        label = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        label.setPixmap(QPixmap.fromImage(decoded))
        area = scrolling(column(label), "Image")
        room = self._owner.window().size() - QSize(120, 170)
        area.setMinimumSize((decoded.size() + QSize(16, 16)).boundedTo(room))
        Dialog(self._owner, f"Image, {decoded.width():,} × {decoded.height():,}", area).open()


def _within(image: QImage, room: QSize) -> QImage:
    if image.width() <= room.width() and image.height() <= room.height():
        return image
    size = image.size().scaled(room, _FIT).expandedTo(QSize(1, 1))
    return image.scaled(size, Qt.AspectRatioMode.IgnoreAspectRatio, _SMOOTH)
