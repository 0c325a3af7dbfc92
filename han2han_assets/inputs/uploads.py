"""Writes to a dataset repository on the Hub."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from huggingface_hub import (
    CommitOperation,
    CommitOperationAdd,
    CommitOperationDelete,
    HfApi,
    constants,
    errors,
    get_session,
    get_token,
    hf_raise_for_status,
)
from huggingface_hub.utils import build_hf_headers, validate_repo_id  # type: ignore[attr-defined]  # exported lazily

from han2han_assets.errors import UserError
from han2han_assets.inputs import hub
from han2han_assets.inputs.network import is_failed_transfer, outage, retried, status_of, with_server_message


class OutOfReach(UserError):
    """The Hub gave no answer about the repository."""


@dataclass(frozen=True)
class Existing:
    commit: str | None
    private: bool | None  # None if the Hub does not say
    files: list[str]


def require_name(repository: str) -> None:
    try:
        validate_repo_id(repository)
    except errors.HFValidationError:
        repository = ""
    if "/" not in repository:
        raise UserError("REPO should be a Hub name of the form owner/name, such as me/han2han-rl-data.")


def has_token() -> bool:
    return bool(get_token())


def find(repository: str) -> Existing | None:
    """Return None if there is no such repository, or none that the token may see."""
    with _explained(f"Cannot look up {repository}."):
        try:
            info = retried(partial(HfApi().dataset_info, repository, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT))
        except errors.RepositoryNotFoundError as error:
            if isinstance(error, errors.GatedRepoError):
                raise
            return None
        files = HfApi().list_repo_files(repository, revision=info.sha, repo_type="dataset")
        return Existing(info.sha, info.private, files)


def create(repository: str, *, public: bool) -> None:
    """Create the repository. It fails if one exists after all, since it could then be public."""
    with _explained(f"Cannot create {repository}."):
        HfApi().create_repo(repository, repo_type="dataset", private=not public)


def commit(
    repository: str, files: Mapping[str, Path | bytes], delete: Collection[str], *, message: str, parent: str | None
) -> str:
    """Make one commit and return its address. It fails if the repository has moved on from `parent`."""
    operations: list[CommitOperation] = [CommitOperationAdd(name, content) for name, content in files.items()]
    operations += [CommitOperationDelete(name, is_folder=False) for name in delete]
    send = partial(HfApi().create_commit, repo_type="dataset", commit_message=message, parent_commit=parent)
    with _explained(f"The commit to {repository} did not complete."):
        try:
            return send(repository, operations).commit_url
        except Exception as error:
            if is_failed_transfer(error):
                _raise_if_xet_is_refused(repository)
            raise


def _raise_if_xet_is_refused(repository: str) -> None:
    """Ask for an upload token again, since Xet drops the Hub's reason for refusing one, such as a full quota."""
    url = f"{constants.ENDPOINT}/api/datasets/{repository}/xet-write-token/main"
    response = get_session().get(url, headers=build_hf_headers(), timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT)
    if response.status_code in (401, 403):
        hf_raise_for_status(response)


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if problem := outage(error, hub.NAME):
            raise OutOfReach(f"{failure} {with_server_message(problem, error)}") from None
        if problem := _refusal(error):
            raise UserError(f"{failure} {with_server_message(problem, error)}") from None
        raise


def _refusal(error: Exception) -> str | None:
    status = status_of(error)
    if status == 401:
        return f"The Hub does not accept the token. To use a valid one, {hub.LOG_IN}."
    if status in (403, 404):
        remedy = f"Check the owner's name and storage quota, or {hub.LOG_IN} (write access)"
        return f"The Hub gives no permission to write there. {remedy}."
    if status == 409:
        return "It exists already, though the token could not see it. Use a token that can, or another name."
    if status == 412:
        return "Someone else has just changed the repository. Run again."
    if status:
        return f"The Hub refuses it (HTTP {status})."
    return None
