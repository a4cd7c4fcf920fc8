"""Run many one-value queries on one engine, in this process, and print each one's time and answer as a JSON line.

It runs in each engine's own environment. The job is JSON on standard input.
"""

import json
import sys
import time

import worker


def measure(query: worker.Query, timed: str, check: str, runs: int) -> dict[str, object]:
    answer, seconds = query(check)[0][0].as_py(), []  # this also warms the engine up
    for _ in range(runs):
        start = time.perf_counter()
        total = query(timed)[0][0].as_py()
        seconds.append(time.perf_counter() - start)
    return {"seconds": min(seconds), "answers": [float(answer or 0), float(total or 0)]}


def main() -> None:
    job = json.load(sys.stdin)
    query = getattr(worker, job["engine"])(job["tables"], {})
    for timed, check in job["queries"]:
        try:
            result = measure(query, timed, check, job["runs"])
        except Exception as error:  # each engine has its own way to say that it lacks a function
            result = {"error": str(error).partition("\n")[0]}
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
