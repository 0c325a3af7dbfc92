"""Files on GitHub. They are fetched with the Hub's client, but with none of its headers, so with no token."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from huggingface_hub import constants, errors, hf_raise_for_status
from huggingface_hub.utils import http_backoff  # type: ignore[attr-defined]  # exported lazily

from han2han_assets.inputs.addresses import Address, is_commit
from han2han_assets.inputs.network import Progress, report_bytes, status_of
from han2han_assets.storage.files import FileDigest, atomic, write_text

NAME = "GitHub"


def resolve(address: Address) -> str:
    """Return the branch's commit, and record it. The file server does not say which it serves, so the API is asked."""
    url = f"{_endpoint('https://api.github.com')}/repos/{address.repository}/commits/{quote(address.revision, safe='')}"
    commit = _request("GET", url, Accept="application/vnd.github.sha").decode(errors="replace").strip()
    if not is_commit(commit):
        raise errors.FileMetadataError("its answer names no commit")
    with suppress(OSError):  # a read-only cache still serves
        write_text(_in_cache(address, "refs", quote(address.revision, safe="")), commit)
    return commit


def last_commit(address: Address) -> str | None:
    return _read(_in_cache(address, "refs", quote(address.revision, safe="")))


def probe(file: Address) -> None:
    """Raise what a download would if the file is missing."""
    _request("HEAD", _url_of(file))


def cached(file: Address) -> Path | None:
    return path if (path := _in_cache(file, file.revision, file.path)).is_file() else None


def is_intact(file: Address, path: Path) -> bool:
    """Return whether the file still has the digest that it arrived with."""
    return FileDigest.of(path).digest == _read(_in_cache(file, "digests", file.revision, file.path))


def download(file: Address, progress: Progress | None) -> Path:
    content = _request("GET", _url_of(file))  # GitHub holds no file over 100 MiB
    with atomic(path := _in_cache(file, file.revision, file.path)) as temporary:
        temporary.write_bytes(content)
        write_text(_in_cache(file, "digests", file.revision, file.path), FileDigest.of(temporary).digest)
    report_bytes(progress, file.path, len(content), len(content))
    return path


def refusal(error: BaseException, address: Address) -> str | None:
    """Return the cause and the remedy, if GitHub has said no."""
    status = status_of(error)
    if status in (404, 422):
        return f"GitHub has no such public repository, revision ({address.revision}) or file. Check the address."
    if status:
        return f"GitHub refuses access (HTTP {status}), as it does at its rate limit. Wait an hour and run again."
    return None


def _request(method: Literal["GET", "HEAD"], url: str, **headers: str) -> bytes:
    response = http_backoff(method, url, headers=headers, max_retries=3, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT)
    hf_raise_for_status(response)
    return response.content


def _endpoint(default: str) -> str:
    return (os.environ.get("HAN2HAN_GITHUB_ENDPOINT") or default).rstrip("/")


def _url_of(file: Address) -> str:
    return f"{_endpoint('https://raw.githubusercontent.com')}/{file.repository}/{file.revision}/{quote(file.path)}"


def _in_cache(address: Address, *parts: str) -> Path:
    assets = Path(constants.HF_ASSETS_CACHE).expanduser().resolve()
    return assets.joinpath("han2han/github", address.repository.replace("/", "--"), *parts)


def _read(path: Path) -> str | None:
    return path.read_text(errors="replace") if path.is_file() else None
