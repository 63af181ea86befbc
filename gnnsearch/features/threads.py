"""Results that do not depend on the number of threads."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def one_thread(*, torch: bool = False) -> Iterator[None]:
    """Holds NumPy and SciPy, and torch if asked, to one thread.

    Threads change the order of sums, and with it the basis that a solver picks for a repeated eigenvalue or the course
    of a training. A cached result must not depend on which worker computed it.
    """
    import scipy.linalg  # noqa: F401  Loads SciPy's own BLAS, so that the limit reaches it too.
    from threadpoolctl import threadpool_limits

    with ExitStack() as stack:
        if torch:
            from torch import get_num_threads, set_num_threads

            stack.callback(set_num_threads, get_num_threads())
            set_num_threads(1)
        stack.enter_context(threadpool_limits(1, user_api="blas"))
        yield
