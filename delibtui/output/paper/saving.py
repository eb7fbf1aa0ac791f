"""Puts files in a folder. It replaces or removes only what it wrote there, and nobody changed."""

import json
import shutil
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from delibtui.errors import InputError

RECORD = ".delib-paper.json"  # by name, the hash of each file as it was written


def require_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--paper writes a folder, and {folder} is a file. Name another with -o.")


def save(made: Path, folder: Path) -> list[str]:
    """Copies all that is in `made`. Returns the outdated files that were edited, and so remain."""
    folder.mkdir(parents=True, exist_ok=True)
    hashes = {path.name: _hash(path) for path in sorted(made.iterdir())}
    earlier = _record(folder)
    there = [path for path in sorted(folder.iterdir()) if path.name in (*hashes, *earlier)]
    foreign = [
        path
        for path in there
        if not path.is_file() or _hash(path) not in (earlier.get(path.name), hashes.get(path.name))
    ]
    if in_the_way := [path.name for path in foreign if path.name in hashes]:
        raise InputError(
            f"This would replace what you wrote or edited in {folder}: {', '.join(in_the_way)}. "
            "Rename or remove that, or name another folder with -o. Nothing was changed."
        )
    for path in there:
        if path not in foreign:
            path.unlink()
    # First, so that a call that is cut short leaves no file that would pass for the user's.
    (folder / RECORD).write_text(json.dumps(hashes, indent=1), encoding="utf-8")
    for name in hashes:
        shutil.copyfile(made / name, folder / name)
    return [path.name for path in foreign]


def _hash(path: Path) -> str:
    """Git may have changed the ends of its lines."""
    return sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _record(folder: Path) -> dict[str, str]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return dict(json.loads((folder / RECORD).read_bytes()))
    return {}
