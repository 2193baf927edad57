"""Whether this process is the command's own, and so may be set up for speed."""

import ctypes
import gc

is_command = False


def claim_for_command() -> None:
    """Before any step is imported."""
    global is_command
    is_command = True
    # A run makes few cycles, and walking the imported modules for them costs a fifth of its time.
    gc.set_threshold(200_000, 50, 100)


def release_memory() -> None:
    """Hand freed arrays back to the system. glibc keeps them, where neither Polars nor another thread can use them."""
    if is_command and hasattr(ctypes.pythonapi, "malloc_trim"):
        ctypes.pythonapi.malloc_trim(0)
