"""Which folders another machine, or the host of a container, may use too."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

LINUX_MOUNTS = Path("/proc/self/mounts")
_SHARED = re.compile(
    r"nfs\d?|cifs|smb\w*|afpfs|webdav|9p|drvfs|virtiofs|vboxsf|prl_fs|vmhgfs|fakeowner"
    r"|afs|ceph|lustre|gpfs|beegfs|gfs2|ocfs2|(?:mac|osx)?fuse(?:\.(?!fuse-overlayfs).*)?"
)


def shared_file_system(folder: Path) -> str | None:
    """The kind that it is on, such as `nfs4`. None for a local one."""
    folder = Path(os.path.realpath(folder))
    if sys.platform == "win32":  # The real path of a mapped drive is `\\server\share`.
        return "network share" if re.match(r"\\\\(?![?.]\\[A-Za-z]:)", folder.drive) else None
    mounts: dict[Path, str] = {}
    with suppress(OSError):
        mounts = _linux_mounts() if sys.platform == "linux" else _bsd_mounts()
    kind = next((mounts[up] for up in (folder, *folder.parents) if up in mounts), "")
    return kind if _SHARED.fullmatch(kind) else None


def _linux_mounts() -> dict[Path, str]:
    rows = (line.split(" ") for line in os.fsdecode(LINUX_MOUNTS.read_bytes()).split("\n") if line)
    # host:/export /mnt/my\040share nfs4 rw 0 0
    return {
        Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), place)): kind
        for _, place, kind, *_ in rows
    }


def _bsd_mounts() -> dict[Path, str]:
    listed = subprocess.run(["/sbin/mount"], input=b"", capture_output=True, check=False).stdout
    # //ada@host/share on /Volumes/my share (smbfs, nodev, nosuid, mounted by ada)
    rows = re.findall(r" on (/.*) \((\w+)", os.fsdecode(listed))
    return {Path(place): kind for place, kind in rows}
