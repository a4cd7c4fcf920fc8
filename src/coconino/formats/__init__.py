"""Files as tables, on either engine.

`formats.request(name, paths, options, schema)` checks what the user asked for. The format's module then has
`OPTIONS`, the names that it takes, and some of:

- `scan(request) -> Scan`: Arrow batches, which DuckDB streams and Spark's executors read;
- `on_duckdb(request, engine) -> Relation`: DuckDB's own scan, used in preference;
- `on_spark(request, session) -> DataFrame`: Spark's own reader, used in preference. `session` is a SpatialSession.

Every format takes the option `flatten`. It asks for one plain table of features, with a geometry column if the file
has geometry, however Sedona would shape it: GeoJSON gives a row for each feature and a column for each property, and
CSV has its header, separator and types inferred. So any file can be read with
`read.format(format_of(path).name).option("flatten", True).load(path)`.
"""
