"""Settings of the whole process, which the command may change and a library may not."""

_M_ARENA_MAX = -8  # glibc's malloc.h


def share_freed_memory() -> None:
    """glibc keeps what a thread frees for that thread, which adds a fifth to a report's peak."""
    import ctypes
    import platform

    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
