"""Interpreter settings that shorten the start and keep memory low."""

import ctypes
import gc
import sys

DEFAULT_GC_THRESHOLDS = gc.get_threshold()
M_MMAP_THRESHOLD = -3
M_ARENA_MAX = -8


def tune_interpreter() -> None:
    """Call it before anything heavy is imported."""
    # Imports make millions of objects and next to no garbage; collecting would double their time.
    gc.set_threshold(1_000_000)
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        # glibc gives each thread a heap, which keeps whatever that thread once needed.
        mallopt(M_ARENA_MAX, 1)
        # Unless this is fixed, it grows with the first picture, and later ones stay in the heap.
        mallopt(M_MMAP_THRESHOLD, 512 * 1024)
    # structlog and httpx load these if they can, for output that is never asked for here.
    for optional in ("rich", "pygments"):
        sys.modules.setdefault(optional, None)  # type: ignore[arg-type]


def freeze_imports() -> None:
    """Call it once the imports are over. What they made is never searched for garbage again."""
    gc.freeze()
    gc.set_threshold(*DEFAULT_GC_THRESHOLDS)
