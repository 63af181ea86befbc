"""Refuses features that cannot fit, before any work starts."""

from gnnsearch.errors import InputError

GIB = 2**30


def require_memory(size: float, what: str, way_on: str) -> None:
    """Raises InputError if `size` bytes are more than half of this machine's memory; training needs the rest."""
    if size < GIB / 4:
        return
    import psutil

    limit = psutil.virtual_memory().total / 2
    if size > limit:
        raise InputError(
            f"{what} would take {size / GIB:,.1f} GiB, and the limit is half of this machine's memory, "
            f"{limit / GIB:,.1f} GiB. {way_on}"
        )


def require_table(name: str, nodes: int, option: str, width: int, *, copies: float = 1) -> None:
    """The same for `copies` dense float32 tables with a row for each node."""
    what = f"{name} with {option} {width:,} on {nodes:,} nodes"
    require_memory(4 * copies * nodes * width, what, f"Use a smaller {option}.")
