"""The peak memory of a sample in Python. `getrusage` would count that of its parent too."""


def peak_mib() -> float:
    """Return the most that has been resident since this program started."""
    with open("/proc/self/status", encoding="ascii") as status:  # noqa: PTH123 - a slow import
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM:")) / 1024
