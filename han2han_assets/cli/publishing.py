"""`han2han publish`."""

from collections.abc import Mapping
from pathlib import Path

from han2han_assets.cli.building import check_runs
from han2han_assets.cli.terminal import notify, print_table, say
from han2han_assets.errors import UserError
from han2han_assets.inputs import hub, uploads
from han2han_assets.recipe import Recipe
from han2han_assets.release.manifest import Manifest
from han2han_assets.release.publish import files_to_send, objection
from han2han_assets.storage.store import exclusive


def publish(recipe: Recipe, name: str, repository: str, *, public: bool, dry_run: bool) -> None:
    out = Path(recipe.out)
    folder = (
        name
        if name in {each.folder for each in recipe.catalog.values()}
        else recipe.catalog[recipe.known([name])[0]].folder
    )
    paths = {each.name: list(each.files) for each in recipe.catalog.values() if each.folder == folder}
    uploads.require_name(repository)
    recipe.built([name] if name in recipe.catalog else [])
    with exclusive(out, notify):
        manifests = _publishable(recipe, name, folder)
        if not uploads.has_token():
            missing = f"Publishing needs a Hub token with write access: {hub.LOG_IN}."
            if not dry_run:
                raise UserError(missing)
            notify(f"A dry run needs no token. {missing}")
        datasets = [manifest.dataset for manifest in manifests]
        check_runs(recipe, datasets)
        files = files_to_send(out / folder, manifests, [path for each in datasets for path in paths[each]])
        existing = _inspect(repository, public=public, dry_run=dry_run)
        others = [path for path in (existing.files if existing else ()) if path not in files]
        stale = [path for path in others if any(path in ours for ours in paths.values())]
        _print_plan(files, stale, foreign=[path for path in others if path not in (*stale, ".gitattributes")])
        if dry_run:
            say("Dry run: nothing was sent.")
            return
        if not existing:
            uploads.create(repository, public=public)
        message = f"Publish {', '.join(datasets)}"
        url = uploads.commit(repository, files, stale, message=message, parent=existing.commit if existing else None)
    say(f"Published: {url}")


def _publishable(recipe: Recipe, name: str, folder: str) -> list[Manifest]:
    """The datasets of the folder that may be sent. A refusal of the named one stops all."""
    released, manifests = recipe.built([]), []
    for dataset in (dataset for dataset in recipe.catalog.values() if dataset.folder == folder):
        manifest = Manifest.of(Path(recipe.out), dataset) if dataset.name in released else None
        reason = objection(dataset, manifest) if manifest else "it is not built"
        if manifest and not reason:
            manifests.append(manifest)
        elif manifest and (manifest.sample or dataset.name == name):
            raise UserError(f"{name} cannot be published: {reason}.")
        else:
            notify(f"{dataset.name} is left out: {reason}.")
    if not manifests:
        raise UserError(f"{folder} holds no dataset that can be published.")
    return manifests


def _inspect(repository: str, *, public: bool, dry_run: bool) -> uploads.Existing | None:
    """The repository as it is now. Refuses one that could show the data to more people than was asked."""
    try:
        existing = uploads.find(repository)
    except uploads.OutOfReach as error:
        if not dry_run:
            raise
        notify(f"{error} So its visibility and its files to delete are not known.")
        return None
    if not existing and not uploads.has_token():
        notify(f"{repository} is new or private. Without a token, its files to delete are not known.")
    elif not existing:
        say(f"{repository} is new, and will be {'public' if public else 'private'}.")
    elif existing.private is None:
        raise UserError(f"The Hub does not say whether {repository} is private. Publish under a new name.")
    elif not existing.private and not public:
        raise UserError(f"{repository} is public. Add --public to write to it, or name another repository.")
    elif existing.private and public:
        notify(f"{repository} is private and stays so, despite --public. Change that in its settings on the Hub.")
    else:
        say(f"{repository} exists, and is {'public' if public else 'private'}.")
    return existing


def _print_plan(files: Mapping[str, Path | bytes], stale: list[str], foreign: list[str]) -> None:
    sizes = {path: len(file) if isinstance(file, bytes) else file.stat().st_size for path, file in files.items()}
    rows = [*(("send", *pair) for pair in sizes.items()), *(("delete", path, None) for path in stale)]
    print_table(None, ["", "file", "bytes"], rows)
    if foreign:
        names = ", ".join(foreign[:5]) + f" and {len(foreign) - 5:,} more" * (len(foreign) > 5)
        notify(f"The repository's other files stay, and the card does not describe them: {names}.")
