"""Files on the Hugging Face Hub, through its client and in its cache."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from filelock import FileLock
from huggingface_hub import (
    DatasetInfo,
    HfApi,
    HfFileMetadata,
    constants,
    errors,
    get_hf_file_metadata,
    get_token,
    hf_hub_url,
)
from huggingface_hub import hf_hub_download as download_to_cache
from huggingface_hub import try_to_load_from_cache as find_in_cache
from huggingface_hub.file_download import repo_folder_name

from han2han_assets.inputs.addresses import Address, is_commit
from han2han_assets.inputs.network import (
    DamagedDownload,
    Progress,
    bar_for,
    cause_of,
    retried,
    status_of,
    transferring,
)
from han2han_assets.inputs.notes import Snapshot

NAME = "the Hub"
LOG_IN = "log in with `hf auth login` or set HF_TOKEN"

_COMPLETE_LISTING = 1000  # files; a longer list in a dataset's description may be cut short


def look_up(address: Address) -> Snapshot:
    if _type_of(address) == "dataset":
        info = retried(partial(describe, address.repository, address.revision))
        return Snapshot(commit=_commit(info.sha), files=files_of(info), license=_license_of(info))
    return Snapshot(commit=_commit(_head(address).commit_hash))


def probe(file: Address) -> None:
    """Raise what a download would if the file is missing or closed to us. A gated repository's description is open."""
    _head(file)


def describe(repository: str, revision: str | None = None) -> DatasetInfo:
    return HfApi().dataset_info(repository, revision=revision, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT)


def files_of(info: DatasetInfo) -> list[str]:
    if info.siblings is not None and len(info.siblings) < _COMPLETE_LISTING:
        return [sibling.rfilename for sibling in info.siblings]
    return retried(partial(HfApi().list_repo_files, info.id, revision=info.sha, repo_type="dataset"))


def cached(file: Address) -> Path | None:
    found = find_in_cache(file.repository, file.path, revision=file.revision, repo_type=_type_of(file))
    return Path(found) if isinstance(found, str) else None


def cached_commit(file: Address) -> str | None:
    """Where the branch stood when another program fetched this file."""
    path = cached(file)
    return path.parents[file.path.count("/")].name if path else None


def download(file: Address, progress: Progress | None, *, again: bool) -> Path:
    """From the cache if it is there and whole, unless `again`."""
    _drop_abandoned_downloads(file)
    where = {"repo_type": _type_of(file), "revision": file.revision, "tqdm_class": bar_for(file.path, progress)}
    for force in (again, True):
        call = partial(download_to_cache, file.repository, file.path, force_download=force, **where)
        with transferring():
            path = Path(retried(call, download=True))
        # The cache names a file by its ETag: the SHA-256 or Xet hash of a large file, the Git hash of a small one.
        etag = path.readlink().name if path.is_symlink() else ""
        if not is_commit(etag) or etag in _hashes(path, len(etag)):
            return path
    if len(etag) == 64:
        raise DamagedDownload
    return path  # fresh, from a mirror whose ETags are not Git's


def refusal(error: BaseException, address: Address) -> str | None:
    """The cause and the remedy, if the Hub has said no."""
    repository, page = address.repository, f"{constants.ENDPOINT}/{address.root[5:]}{address.repository}"
    match cause_of(error):
        case errors.GatedRepoError():
            step = "run again with that account's token" if get_token() else LOG_IN
            otherwise = "leave this source out of" if _type_of(address) == "dataset" else "name another tokenizer in"
            return f"The repository is gated. Accept its terms at {page}, then {step}. Or {otherwise} the recipe."
        case errors.RepositoryNotFoundError() | errors.HFValidationError():
            private = "use a token that may read it" if get_token() else LOG_IN
            return f"The Hub has no {_type_of(address)} {repository}. Check the name; if it is private, {private}."
        case errors.RevisionNotFoundError():
            return f"The repository has no revision {address.revision}. Name one that {page} has after the @."
        case errors.RemoteEntryNotFoundError():
            return f"The repository has no such file at revision {address.revision}. See its files at {page}."
    if status := status_of(error):
        return f"The Hub refuses access (HTTP {status}). To use a token that may read it, {LOG_IN}."
    return None


def _head(file: Address) -> HfFileMetadata:
    url = hf_hub_url(file.repository, file.path, repo_type=_type_of(file), revision=file.revision)
    return retried(partial(get_hf_file_metadata, url, timeout=constants.HF_HUB_ETAG_TIMEOUT))


def _drop_abandoned_downloads(file: Address) -> None:
    """The client neither resumes nor removes what a killed process left. A live download holds its lock."""
    cache = Path(constants.HF_HUB_CACHE).expanduser()
    folder = repo_folder_name(repo_id=file.repository, repo_type=_type_of(file))
    for leftover in (cache / folder / "blobs").glob("*.????????.incomplete"):
        lock = cache / ".locks" / folder / f"{leftover.name.rsplit('.', 2)[0]}.lock"
        with suppress(OSError), FileLock(lock, mode=0o664, blocking=False):
            leftover.unlink()


def _type_of(address: Address) -> str:
    return "dataset" if address.root == "hf://datasets/" else "model"


def _commit(answer: str | None) -> str:
    if not answer or not is_commit(answer):
        raise errors.FileMetadataError("its answer names no commit")
    return answer


def _license_of(info: DatasetInfo) -> str | None:
    """Several licences at once are `other`, as the Hub has no name for them."""
    tagged = [tag.removeprefix("license:") for tag in info.tags or () if tag.startswith("license:")]
    declared = (info.card_data.license if info.card_data else None) or tagged
    names = {str(name).lower() for name in (declared if isinstance(declared, list) else [declared])}
    if not names or "unknown" in names:
        return None
    return names.pop() if len(names) == 1 else "other"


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
