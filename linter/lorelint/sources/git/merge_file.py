"""Git's own merge of three texts, line by line."""

from pathlib import Path
from tempfile import TemporaryDirectory

from lorelint.sources.git.repository import Repository

LABELS = ("-L", "ours", "-L", "base", "-L", "theirs")
_MOST_CONFLICTS_COUNTED = 127


def merge_file(base: bytes, ours: bytes, theirs: bytes, marker_size: int) -> tuple[bytes, bool]:
    """Return the merged text, and whether it has no conflict. For binary files, git keeps ours."""
    with TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for file, content in zip(files, (ours, base, theirs), strict=True):
            file.write_bytes(content)
        # From the working folder, so that the clone's `merge.conflictStyle` holds.
        git = Repository(Path(), "")
        process = git.start(
            "merge-file", "--stdout", f"--marker-size={marker_size}", *LABELS, *map(str, files)
        )
        merged, complaint = process.communicate()
    if 0 <= process.returncode <= _MOST_CONFLICTS_COUNTED:
        return merged, process.returncode == 0
    if b"binary" in complaint:
        return ours, False
    raise git.failure(complaint)
