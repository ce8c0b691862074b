"""An exclusive lock on an open file. The system lets go of it when the process ends."""

import sys
from typing import IO


def take_lock(file: IO[bytes], offset: int = 0) -> None:
    """Raises OSError if it is held. Windows locks the byte at `offset`, and keeps readers from it."""
    if sys.platform == "win32":
        import msvcrt

        file.seek(offset)
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
