"""Run the fuzzers: `python3 dev.py fuzz [values] [seed] [part of a job's name]`.

Jobs run in a child process, so that a crash or a hang is reported like any other fault, and the run goes on.
"""

import faulthandler
import functools
import multiprocessing
import operator
import os
import random
import resource
import signal
import sys
import time
import traceback
import zlib
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np
from fuzz import functions, guards, indexes, predicates, queries, readers
from fuzz.guards import ONE_BY_ONE, last_note, note, run_guarded

from coconino.native.call import Call, Span, emit
from coconino.native.kernel import row_kernel
from coconino.native.memory import octets
from coconino.types import BinaryType, LongType

_MOST_MEMORY = 8 << 30
_NATIVE, _LIBRARY = ([each for each in functions.OVERLOADS if each.is_native == flag] for flag in (True, False))


class WriteJob(NamedTuple):
    group: str
    name: str
    work: Callable[[random.Random, int], None]
    count: int
    seconds: float = 30  # of CPU, which may include compiling kernels


def _for_each(overloads):
    return {str(each): functools.partial(functions.fuzz_function, each) for each in overloads}


# Each group's share of the values, the fewest and most values in one job, and its fuzzers.
GROUPS = {
    "WKB": (0.394, 512, 2048, {"": readers.fuzz_wkb}),
    "WKT": (0.08, 256, 2048, {"": readers.fuzz_wkt}),
    "GeoJSON, GML, KML and lists": (0.02, 128, 1024, {"": readers.fuzz_other_text}),
    "native functions": (0.36, 16, 512, _for_each(_NATIVE)),
    "library functions": (0.03, 4, 64, _for_each(_LIBRARY)),
    "predicates at any scale": (0.07, 400, 2000, {"": predicates.fuzz_scales}),
    "mixed magnitudes": (0.015, 100, 1000, {"": predicates.fuzz_mixed_magnitudes}),
    "indexes": (0.02, 40, 60, {"": indexes.fuzz_index}),
    "parameters": (0.004, 40, 200, {"": queries.fuzz_parameters}),
    "SQL": (0.003, 20, 50, {"": queries.fuzz_sql}),
    "routes": (0.0005, 13, 52, {"": queries.fuzz_routes}),
    "damaged files": (0.0005, 4, 20, {"": queries.fuzz_files}),
    "joins": (0.002, 60, 100, {"": queries.fuzz_joins}),
    "aggregates and statistics": (0.001, 12, 30, {"": queries.fuzz_whole_columns}),
}


def jobs(values):
    for group, (share, fewest, most, fuzzers) in GROUPS.items():
        each = max(fewest, -int(-share * values // len(fuzzers)))
        rounds = -(-each // most)
        for name, work in fuzzers.items():
            yield from (WriteJob(group, f"{name or group} #{turn}", work, -(-each // rounds)) for turn in range(rounds))


def _work(pending, seed, sender, traces):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, _MOST_MEMORY))
    np.seterr(all="ignore")
    if traces:
        faulthandler.enable(all_threads=False)
        faulthandler.register(signal.SIGPROF, all_threads=False, chain=True)
    for job in pending:
        signal.setitimer(signal.ITIMER_PROF, job.seconds)
        start, fault = time.process_time(), None
        note()
        try:
            job.work(random.Random(f"{seed} {job.name}"), job.count)
        except AssertionError as error:
            fault = f"{error!s:.3000}" or f"{traceback.format_exc(-1)}at {last_note()}"
        except Exception:
            fault = f"{traceback.format_exc(-3):.2000}at {last_note()}"
        sender.send((fault, time.process_time() - start))


def results(pending, seed, traces=True):
    """Each job with its fault, or None, and its seconds of CPU."""
    context, pending = multiprocessing.get_context("fork"), list(pending)
    while pending:
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=_work, args=(pending, seed, sender, traces))
        child.start()
        sender.close()
        try:
            while pending:
                if not receiver.poll(900):  # a deadlock takes no CPU
                    child.terminate()
                outcome = receiver.recv()
                yield pending.pop(0), *outcome
        except EOFError:
            child.join()
            ending = "hang" if -child.exitcode in (signal.SIGPROF, signal.SIGTERM) else "crash"
            yield pending.pop(0), f"{ending} at {last_note()}", 0.0
        child.join()


def _careless(call: Call, value: Span, read: int, written: int) -> int:
    octets(emit(call, 5).address)[written] = 1
    return octets(value.address)[read] + 0


def check_the_checks():
    """A run proves nothing unless one byte too far, and a hang, are caught."""
    kernel = row_kernel(_careless, (BinaryType(), LongType(), LongType()), LongType())

    def touch(read, written, at_end):
        return lambda rng, count: run_guarded(kernel, [(b"12345", read, written)], at_end)

    def spin(rng, count):
        while True:
            pass

    touch(4, 4, True)(None, 0)
    touch(0, 0, False)(None, 0)
    faulty = [touch(5, 0, True), touch(0, 5, True), touch(-1, 0, False), touch(0, -1, False), spin]
    found = results([WriteJob("", "", work, 1, 0.05 if work is spin else 60) for work in faulty], 0, traces=False)
    assert [str(fault).split()[0] for _, fault, _ in found] == ["crash"] * 4 + ["hang"]


def _supervise(values, seed, only, share, shares):
    """Run one share of the jobs. Gives the values and the seconds of each group, and the number of faults."""
    guards.start_notes()
    chosen = [job for job in jobs(values) if only in f"{job.group}: {job.name}"]
    counts, seconds, faults = Counter(), Counter(), 0
    # One function's jobs stay together, so that it is compiled once.
    keys = [job.name.partition("(")[0] for job in chosen]
    own = [job for job, key in zip(chosen, keys) if zlib.crc32(key.encode()) % shares == share]
    for job, fault, took in results(own, seed):
        counts[job.group] += job.count
        seconds[job.group] += took
        if fault:
            faults += 1
            if fault.startswith(("crash", "hang")):
                ONE_BY_ONE.set()
                [(_, again, _)] = results([job], seed, traces=False)
                ONE_BY_ONE.clear()
                fault = again or fault
            print(f"FAULT in {job.name}: {fault}\n", flush=True)
    return counts, seconds, faults


def main(values="1000000", seed="0", only=""):
    start, shares = time.perf_counter(), min(len(os.sched_getaffinity(0)), 1 + int(values) // 100_000)
    check_the_checks()
    with ProcessPoolExecutor(shares, multiprocessing.get_context("fork")) as pool:
        done = [pool.submit(_supervise, int(values), seed, only, share, shares) for share in range(shares)]
    counts, seconds, faults = (functools.reduce(operator.add, each) for each in zip(*(one.result() for one in done)))
    for group, count in counts.items():
        print(f"{count:>9,} {group} ({seconds[group]:.1f} s of CPU)")
    print(f"{counts.total():>9,} values with seed {seed} in {time.perf_counter() - start:.0f} s: {faults} faults")
    return int(faults > 0 or not counts)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
