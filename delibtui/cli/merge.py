"""`delib merge`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from delibtui.cli.options import Db
from delibtui.errors import InputError


def merge(
    sources: Annotated[
        list[Path], Argument(metavar="DB", help="Databases to read, such as shards.")
    ],
    db: Db = None,
) -> None:
    """Join other databases into this one. Doing it again changes nothing."""
    from contextlib import ExitStack

    from delibtui.cli.output import say, warn
    from delibtui.store import merge as merging
    from delibtui.store.database import Store, database_path
    from delibtui.store.erasure import scrub
    from delibtui.store.participants import select_participants

    for path in sources:
        if not path.is_file():
            raise InputError(f"{path} is not a file.")
    others = [path for path in sources if path.resolve() != database_path(db).resolve()]
    with ExitStack() as stack:
        opened = [stack.enter_context(Store(path, create=False)) for path in others]
        for source in opened:
            source.hold_still()
            merging.require_whole(source)
        target = stack.enter_context(Store(db))
        counts = merging.merge(target, opened)
        if select_participants(target, "withdrawn_at IS NOT NULL") and not scrub(target):
            warn(
                f"Another program is reading {target.path}, so its log may still hold the words "
                "of someone who withdrew. Close that program, and merge again."
            )
    say(
        f"Merged into {target.path}: {counts['added']} episodes added, {counts['updated']} brought "
        f"up to date, {counts['known']} already there."
    )
    if counts["duplicate"]:
        warn(
            f"{counts['duplicate']} episodes had been played twice. The earlier finished play "
            "counts, and the other is kept as EPISODE~N."
        )
