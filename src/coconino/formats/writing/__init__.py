"""Tables as files, on either engine.

`job.plan` checks what the user asked for. The engine hands Arrow batches to `parts.write_parts`, on Spark once in each
task, which writes into a hidden folder of `staging`'s. Only when all have succeeded does that take the path's place.

A format's module has `OPTIONS`, the names that it takes, and:

- `check(job)`, which refuses what it can before the query runs;
- `write(job, path, rows) -> Findings`, which writes one file from a stream of batches;
- perhaps `start_from(job, target) -> Job`, to keep part of a file that is replaced;
- perhaps `restate(job, path, srids)`, to give a part without geometries the CRS of the others.
"""
