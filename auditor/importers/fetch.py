"""Downloading the published benchmarks that assets/benchmarks.toml lists."""

import hashlib
import tomllib
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from auditor import assets
from auditor.errors import InputError
from auditor.importers import limits
from auditor.providers.endpoint import Address
from auditor.util.progress import Progress, silent
from auditor.util.words import listed, normalize_name

if TYPE_CHECKING:
    import httpx

_GIT = "git:"


@dataclass(frozen=True)
class Benchmark:
    title: str
    about: str
    terms: str
    url: str
    files: dict[str, str]
    """Each file's hash, by its path in the repository. It is empty if none is known."""
    rubric: str | None = None
    """None where the files are a study's, which has its own."""

    @property
    def caveats(self) -> list[str]:
        unchecked = [name for name, expected in self.files.items() if not expected]
        return [f"Not checked, as no hash is known: {listed(unchecked)}."] if unchecked else []


@cache
def benchmarks() -> dict[str, Benchmark]:
    entries = tomllib.loads((assets.FOLDER / "benchmarks.toml").read_text("utf-8"))
    return {name: Benchmark(**entry) for name, entry in entries.items()}


def benchmark_named(name: str) -> Benchmark:
    if normalize_name(name) not in benchmarks():
        raise InputError(
            f"There is no benchmark called “{name}” to fetch. Use: {', '.join(benchmarks())}."
        )
    return benchmarks()[normalize_name(name)]


def source(benchmark: Benchmark, mirror: str | None) -> Address:
    """Where its files come from."""
    try:
        return Address.of(mirror or benchmark.url)
    except InputError:
        raise InputError("A mirror's address starts with http:// or https://. Check it.") from None


def download(
    benchmark: Benchmark, folder: Path, mirror: str | None = None, progress: Progress = silent
) -> list[Path]:
    """Put its files in a scratch folder, each checked against its hash, and give their paths."""
    import httpx

    from auditor.providers.network import http_client

    address = source(benchmark, mirror)
    with http_client(
        base_url=address.origin + address.path,
        params=address.query,
        auth=address.login,
        timeout=30,
        follow_redirects=True,
    ) as client:
        for done, (name, expected) in enumerate(benchmark.files.items()):
            path, report = folder / name, partial(_report, progress, benchmark, done)
            try:
                fault = _save(client, name, path, report) or _fault(path, expected)
            except httpx.HTTPError as error:
                fault = f"there was no answer ({str(error) or type(error).__name__})"
            except OSError as error:
                fault = f"it can't be saved in {folder} ({error.strerror})"
            if fault:
                raise InputError(
                    f"{name} can't be fetched from {address.shown}: {fault}. Nothing was imported. "
                    f"Try again, or download {benchmark.title} yourself and import its folder."
                )
    return [folder / name for name in benchmark.files]


def _report(
    progress: Progress, benchmark: Benchmark, done: int, name: str, size: int, whole: int
) -> None:
    """Each file is 100 steps, which its bytes fill if the server has said how many there are."""
    count, part = len(benchmark.files), min(100 * size // whole, 100) if whole else 0
    step = f"Downloading {name}, file {done + 1} of {count}: {size / limits.MB:.1f} MB"
    progress(step, 100 * done + part, 100 * count)


def _save(client: "httpx.Client", name: str, path: Path, report: Progress) -> str | None:
    """Gives what went wrong, if anything did."""
    report(path.name, 0, 0)
    with client.stream("GET", quote(name)) as response:
        if not response.is_success:
            return f"the server answered {response.status_code}"
        length = response.headers.get("content-length", "")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            for chunk in response.iter_bytes():
                file.write(chunk)
                if file.tell() > limits.DOCUMENT:
                    return f"it is over {limits.DOCUMENT // limits.MB} MB"
                whole = int(length) if length.isdecimal() else 0
                report(path.name, response.num_bytes_downloaded, whole)
    return None


def _fault(path: Path, expected: str) -> str | None:
    if not expected:
        return None
    data = path.read_bytes()
    if expected.startswith(_GIT):
        found = _GIT + hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()
    else:
        found = hashlib.sha256(data).hexdigest()
    return None if found == expected else "what arrived is not the published file"
