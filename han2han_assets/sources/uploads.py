"""Writes to a dataset repository on the Hub."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi, errors, get_token
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]  # exported lazily

from han2han_assets.errors import UserError
from han2han_assets.sources import hub
from han2han_assets.sources.network import outage, retried, status_of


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
    """None if there is no such repository, or none that the token may see."""
    with _explained(f"Cannot look up {repository}."):
        try:
            info = retried(partial(hub.describe, repository))
        except errors.RepositoryNotFoundError as error:
            if isinstance(error, errors.GatedRepoError):
                raise
            return None
        return Existing(info.sha, info.private, hub.files_of(info))


def create(repository: str, *, public: bool) -> None:
    """Fails if it exists after all, since it could then be public."""
    with _explained(f"Cannot create {repository}."):
        HfApi().create_repo(repository, repo_type="dataset", private=not public)


def commit(
    repository: str, files: Mapping[str, Path | bytes], delete: Collection[str], *, message: str, parent: str | None
) -> str:
    """The address of the commit. It fails if the repository has moved on from `parent`."""
    operations: list[CommitOperation] = [CommitOperationAdd(name, content) for name, content in files.items()]
    operations += [CommitOperationDelete(name, is_folder=False) for name in delete]
    with _explained(f"The commit to {repository} did not complete."):
        return (
            HfApi()
            .create_commit(repository, operations, repo_type="dataset", commit_message=message, parent_commit=parent)
            .commit_url
        )


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if problem := outage(error, hub.NAME):
            raise OutOfReach(f"{failure} {problem}") from None
        if problem := _refusal(error):
            raise UserError(f"{failure} {problem}") from None
        raise


def _refusal(error: Exception) -> str | None:
    status = status_of(error)
    if status == 401:
        return f"The Hub does not accept the token. To use a valid one, {hub.LOG_IN}."
    if status in (403, 404):
        return f"The token has no permission to write there. Check the owner's name, or {hub.LOG_IN} (write access)."
    if status == 409:
        return "It exists already, though the token could not see it. Use a token that can, or another name."
    if status == 412:
        return "Someone else has just changed the repository. Run again."
    if status:
        return f"The Hub refuses it (HTTP {status}): {getattr(error, 'server_message', None) or error}"
    return None
