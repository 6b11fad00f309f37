"""Where the system's events can be trusted to report every change."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

_MOUNTS = Path("/proc/self/mounts")
# Another machine, or the host of a container, can change these without a word to this kernel.
_SHARED = re.compile(
    r"nfs\d?|cifs|smb\w*|9p|drvfs|virtiofs|vboxsf|prl_fs|vmhgfs|fakeowner"
    r"|afs|ceph|lustre|gpfs|beegfs|gfs2|ocfs2|fuse(?:\.(?!fuse-overlayfs).*)?"
)


def obstacle(folders: Iterable[Path]) -> str | None:
    """Why these folders must be polled, if they must."""
    if os.environ.get("GREPO_POLL"):
        return "GREPO_POLL is set"
    if sys.platform != "linux":
        return "only Linux is watched"
    mounts = _mounts()
    for folder in folders:
        kind = next((mounts[up] for up in (folder, *folder.parents) if up in mounts), "")
        if _SHARED.fullmatch(kind):
            return f"{folder} is on a shared file system ({kind})"
    return None


def _mounts() -> dict[Path, str]:
    """The kind of file system at each mount point."""
    try:
        lines = os.fsdecode(_MOUNTS.read_bytes()).split("\n")
    except OSError:
        return {}
    rows = (line.split(" ") for line in lines if line)
    # /mnt/my\040share
    return {
        Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), place)): kind
        for _, place, kind, *_ in rows
    }
