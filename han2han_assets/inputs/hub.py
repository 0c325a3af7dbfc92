"""Files on the Hugging Face Hub, through its client and in its cache."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub as client
from huggingface_hub import HfApi, constants, errors, get_token

from han2han_assets.inputs.addresses import Address, is_commit
from han2han_assets.inputs.network import DamagedDownload, Progress, bar_for, cause_of, outage, retried, status_of

NAME = "the Hub"
LOG_IN = "log in with `hf auth login` or set HF_TOKEN"


def resolve(address: Address) -> str:
    """Return the branch's commit, and have the client record it."""
    # `resolve_revision` alone would wait for ever, and would answer from the cache in an outage even with --update.
    commit = retried(partial(HfApi().repo_info, **_at(address), timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT)).sha
    if not commit or not is_commit(commit):
        raise errors.FileMetadataError("its answer names no commit")
    if commit != last_commit(address):
        retried(partial(HfApi().resolve_revision, **_at(address)))
    return commit


def last_commit(address: Address) -> str | None:
    with suppress(errors.RevisionResolutionError):
        return HfApi().resolve_revision(**_at(address), local_files_only=True).resolved
    return None


def list_files(address: Address) -> list[str]:
    """Return the paths at the address's commit. The client caches them when it takes a snapshot, even an empty one."""
    verbosity = client.logging.get_verbosity()
    client.logging.set_verbosity(logging.ERROR)  # it would warn that nothing matches
    try:
        client.snapshot_download(**_at(address), allow_patterns=[], tqdm_class=bar_for("", None))
        return [file.path for file in client.get_cached_repo_tree(**_at(address))]
    except errors.CachedRepoTreeNotFoundError:  # the cache is read-only, or the snapshot has hidden a fault
        return HfApi().list_repo_files(**_at(address))
    finally:
        client.logging.set_verbosity(verbosity)


def probe(file: Address) -> client.HfFileMetadata:
    """Raise what a download would if the file is missing or closed to us. A dry run may trust the listing instead."""
    url = client.hf_hub_url(filename=file.path, **_at(file))
    return client.get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT, retry_on_errors=True)


def cached(file: Address) -> Path | None:
    return Path(found) if isinstance(found := _look_in_cache(file), str) else None


def is_known_missing(file: Address) -> bool:
    """Return whether the client has recorded that the commit has no such file."""
    return not isinstance(_look_in_cache(file), str | None)


def is_intact(file: Address, path: Path) -> bool:
    """Return whether the file has the hash by which the Hub knows it. The client checks only a download's size."""
    etag = _etag(file, path)
    return not is_commit(etag) or etag in _hashes(path, len(etag))


def download(file: Address, progress: Progress | None) -> Path:
    """Fetch the file, in place of any cached copy."""
    fetch = partial(client.hf_hub_download, filename=file.path, tqdm_class=progress and bar_for(file.path, progress))
    for _ in range(2):
        path = Path(retried(partial(fetch, **_at(file), force_download=bool(cached(file))), download=True))
        if is_intact(file, path):
            break
    else:
        if len(_etag(file, path)) == 64:  # a shorter one may be from a mirror whose ETags are not Git's
            raise DamagedDownload
    for leftover in path.parents[file.path.count("/") + 2].glob(f"blobs/{_etag(file, path)}.*.incomplete"):
        leftover.unlink(missing_ok=True)  # of a killed process
    return path


def refusal(error: BaseException, address: Address) -> str | None:
    """Return the cause and the remedy, if the Hub has said no."""
    repository, page = address.repository, f"{constants.ENDPOINT}/{address.root[5:]}{address.repository}"
    match cause_of(error):
        case errors.GatedRepoError():
            step = "run again with that account's token" if get_token() else LOG_IN
            otherwise = "leave this source out of" if address.repo_type == "dataset" else "name another tokenizer in"
            return f"The repository is gated. Accept its terms at {page}, then {step}. Or {otherwise} the recipe."
        case errors.RepositoryNotFoundError() | errors.HFValidationError():
            private = "use a token that may read it" if get_token() else LOG_IN
            return f"The Hub has no {address.repo_type} {repository}. Check the name; if it is private, {private}."
        case errors.RevisionNotFoundError():
            return f"The repository has no revision {address.revision}. Name one that {page} has after the @."
        case errors.RemoteEntryNotFoundError():
            return f"The repository has no such file at revision {address.revision}. See its files at {page}."
    if status := status_of(error):
        return f"The Hub refuses access (HTTP {status}). To use a token that may read it, {LOG_IN}."
    return None


def _at(address: Address) -> dict[str, Any]:
    return {"repo_id": address.repository, "repo_type": address.repo_type, "revision": address.revision}


def _look_in_cache(file: Address) -> object:
    cache = Path(constants.HF_HUB_CACHE).expanduser().resolve()  # as a download spells it
    return client.try_to_load_from_cache(filename=file.path, cache_dir=cache, **_at(file))


def _etag(file: Address, path: Path) -> str:
    """Return the SHA-256 or Xet hash of a large file, or the Git hash of a small one. The cache links to that name."""
    try:
        return path.readlink().name if path.is_symlink() else probe(file).etag or ""
    except Exception as error:
        if not outage(error, NAME):
            raise
        logging.getLogger(__name__).warning("Using %s unverified: it is no link, and the Hub is out of reach.", path)
        return ""


def _hashes(path: Path, digits: int) -> Iterator[str]:
    """Yield each hash of that length by which the Hub may know the file. Each costs a reading, so they come lazily."""

    def digest(header: bytes) -> str:
        algorithm = hashlib.sha256 if digits == 64 else hashlib.sha1
        with path.open("rb") as file:
            return hashlib.file_digest(file, partial(algorithm, header)).hexdigest()

    yield digest(b"")
    if digits == 64:
        with suppress(ImportError):  # the client installs it on most platforms
            from hf_xet import hash_files  # type: ignore[import-untyped]

            yield hash_files([str(path)])[0].hash
    yield digest(b"blob %d\0" % path.stat().st_size)
