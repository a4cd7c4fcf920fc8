"""Files as tables, on either engine.

A format is one subclass of `base.Format`, in a module whose name ends in `_format`, where `registry` finds it. Reading
gives an engine a `scan.Scan`, and writing takes Arrow batches from it. Nothing here imports an engine.

Every format takes the option `flatten`. It asks for one plain table of features, with a geometry column if the file
has geometry, however Sedona would shape it: GeoJSON gives a row for each feature and a column for each property, and
CSV has its header, separator and types inferred. So any file can be read with
`read.format(format_of(path).name).option("flatten", True).load(path)`.
"""
