"""Tables as files, on either engine.

`job.plan` checks what the user asked for. The engine hands Arrow batches to `parts.write_parts`, on Spark once in each
task, which writes into a hidden folder of `staging`'s. Only when all have succeeded does that take the path's place.
Each file is written by the `write` of the job's `WritableFormat`.
"""
