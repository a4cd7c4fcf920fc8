"""PySpark's worker daemon with Coconino loaded, so that each new worker need not spend two seconds importing it."""

import contextlib

from pyspark.daemon import manager

if __name__ == "__main__":
    with contextlib.suppress(ImportError):  # one test hides Coconino from its workers
        import pandas  # noqa: F401

        import coconino.engines.spark.engine  # noqa: F401
        from coconino.native.call import release_call

        assert release_call.address  # the first kernel starts Numba
    manager()
