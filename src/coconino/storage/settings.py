"""The options that say how to reach a store. They have the names that Hadoop gives them."""

from collections.abc import Mapping

from coconino.config.options import Options

S3_PREFIX = "fs.s3a."
STORAGE_OPTIONS = ("anonymous", f"{S3_PREFIX}*")


def with_settings(options: Options, settings: Mapping[str, str]) -> Options:
    """A reader's options, with the session's settings for stores in place of those that it leaves out."""
    names = {key: key.removeprefix("spark.hadoop.") for key in sorted(settings, reverse=True) if settings[key]}
    defaults = {name: settings[key] for key, name in names.items() if name.startswith(S3_PREFIX)}
    return Options(defaults, options)
