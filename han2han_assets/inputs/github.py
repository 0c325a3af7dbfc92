"""Files on GitHub. They are fetched with the Hub's client, but with none of its headers, so with no token."""

import glob
import os
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock
from huggingface_hub import constants, errors, get_session, hf_raise_for_status
from huggingface_hub.file_download import http_get

from han2han_assets.inputs.addresses import Address, is_commit
from han2han_assets.inputs.network import Progress, bar_for, retried, status_of
from han2han_assets.inputs.notes import Snapshot, assets_folder
from han2han_assets.storage.files import atomic, clear_leftovers, fingerprint

NAME = "GitHub"
ENDPOINT_VARIABLE = "HAN2HAN_GITHUB_ENDPOINT"


def look_up(address: Address) -> Snapshot:
    """The file server does not say which commit it serves, so a branch is put to the API."""
    url = f"{_endpoint('https://api.github.com')}/repos/{address.repository}/commits/{quote(address.revision, safe='')}"

    def ask() -> str:
        headers = {"Accept": "application/vnd.github.sha"}
        response = get_session().get(url, headers=headers, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT)
        hf_raise_for_status(response)
        return response.text.strip()

    if not is_commit(commit := retried(ask)):
        raise errors.FileMetadataError("its answer names no commit")
    return Snapshot(commit=commit)


def probe(file: Address) -> None:
    """Raise what a download would if the file is missing."""
    retried(lambda: hf_raise_for_status(get_session().head(_url_of(file), timeout=constants.HF_HUB_ETAG_TIMEOUT)))


def cached(file: Address) -> Path | None:
    return path if (path := _place_of(file)).is_file() else None


def cached_commit(file: Address) -> str | None:
    """No other program fills this cache."""
    return None


def download(file: Address, progress: Progress | None, *, again: bool) -> Path:
    path, url = _place_of(file), _url_of(file)

    def fetch() -> None:
        bar = bar_for(file.path, progress)
        with atomic(path) as temporary, temporary.open("wb") as target:
            # Uncompressed, so that the size can be checked and a broken transfer resumed.
            http_get(url, target, headers={"Accept-Encoding": "identity"}, displayed_filename=file.path, tqdm_class=bar)

    if again or not path.is_file():
        with FileLock(assets_folder() / "locks" / fingerprint(file.tree, file.path)):
            clear_leftovers(path.parent, glob.escape(path.name))
            retried(fetch, download=True)
    return path


def refusal(error: BaseException, address: Address) -> str | None:
    """The cause and the remedy, if GitHub has said no."""
    status = status_of(error)
    if status in (404, 422):
        return f"GitHub has no such public repository, revision ({address.revision}) or file. Check the address."
    if status:
        return f"GitHub refuses access (HTTP {status}), as it does at its rate limit. Wait an hour and run again."
    return None


def _endpoint(default: str) -> str:
    return (os.environ.get(ENDPOINT_VARIABLE) or default).rstrip("/")


def _url_of(file: Address) -> str:
    return f"{_endpoint('https://raw.githubusercontent.com')}/{file.repository}/{file.revision}/{quote(file.path)}"


def _place_of(file: Address) -> Path:
    return assets_folder() / "github" / file.repository.replace("/", "--") / file.revision / file.path
