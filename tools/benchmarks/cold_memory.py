"""Brings the free memory of a virtual machine into a known state, so that contenders start alike.

The host takes free huge pages back, and must provide them again at the next touch. But that takes
up to ten seconds for a gigabyte, and never includes smaller fragments. After a mere pause, a
contender would get what the one before it has paid for.
"""

import ctypes
import mmap
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

HUGE_PAGE = 2 << 20
POPULATE_WRITE = 23  # MADV_POPULATE_WRITE, which Python lacks.
# The kernel alone provides 2 MiB in 0.2 to 1 ms. With the host it takes over 3.
SECONDS_OF_THE_HOST = 0.002
SLOW_PAGES_IN_A_ROW = 8
# A machine without such a host never gets slow.
MOST_HELD = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE // 4 // HUGE_PAGE * HUGE_PAGE
# What is released is free again, and must be held once more unless the host gets time to take it.
WORTH_A_PAUSE = 3 << 29
PAUSE_SECONDS = 4


@contextmanager
def on_one_cpu() -> Iterator[None]:
    """Keep this process and its children on one CPU, since each has free pages of its own."""
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cpus)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cpus)


def bytes_in_lone_huge_pages() -> int:
    """Return the free memory in blocks of just one huge page, which Linux hands out first."""
    order = (HUGE_PAGE // mmap.PAGESIZE).bit_length() - 1
    zones = Path("/proc/buddyinfo").read_text(encoding="ascii").splitlines()
    return HUGE_PAGE * sum(int(zone.split()[4 + order]) for zone in zones)


def touch_until_slow(memory: mmap.mmap) -> int:
    """Touch memory until it comes from the host, and return how many bytes that took."""
    least = bytes_in_lone_huge_pages()  # Warm pages may wait behind cold ones of these.
    first = -ctypes.addressof(ctypes.c_char.from_buffer(memory)) % HUGE_PAGE
    slow_pages = 0
    for start in range(first, len(memory) - HUGE_PAGE, HUGE_PAGE):
        before = time.thread_time()
        memory.madvise(POPULATE_WRITE, start, HUGE_PAGE)
        slow_pages = slow_pages + 1 if time.thread_time() - before > SECONDS_OF_THE_HOST else 0
        if slow_pages >= SLOW_PAGES_IN_A_ROW and start > least:
            return start
    return len(memory)


@contextmanager
def warm_pages_held(*, fragments_too: bool) -> Iterator[None]:
    """Hold the free huge pages that the host has not taken back, and perhaps the fragments."""
    held = 0
    with ExitStack() as stack:
        for advice in [mmap.MADV_HUGEPAGE] + ([mmap.MADV_NOHUGEPAGE] if fragments_too else []):
            memory = stack.enter_context(mmap.mmap(-1, MOST_HELD, flags=mmap.MAP_PRIVATE))
            memory.madvise(advice)
            held += touch_until_slow(memory)
        yield
    if held > WORTH_A_PAUSE:
        time.sleep(PAUSE_SECONDS)


@contextmanager
def free_fragments(size: int) -> Iterator[None]:
    """Keep about `size` bytes free in pieces that are too small for the host to take back."""
    half = HUGE_PAGE // 2
    with mmap.mmap(-1, 2 * size, flags=mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_NOHUGEPAGE)
        memory.madvise(POPULATE_WRITE)
        for start in range(0, len(memory), HUGE_PAGE):
            memory.madvise(mmap.MADV_DONTNEED, start, half)
        yield
