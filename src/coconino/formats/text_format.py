"""What the declarations of the text formats, CSV and JSON, share."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from coconino.formats.base import WritableFormat

if TYPE_CHECKING:
    from coconino.formats.writing.job import WriteJob


class TextFormat(WritableFormat):
    """A format whose files are text, which may be compressed or in another encoding than UTF-8."""

    syntax: ClassVar[str]  # in a folder, a reader also takes the files of other formats with the same syntax
    # Spark's `samplingRatio` trades exact types for speed. Here all rows decide the types, so every value fits them.
    read_options: ClassVar[tuple[str, ...]] = ("mode", "encoding", "charset", "samplingRatio")
    write_options: ClassVar[tuple[str, ...]] = (
        *("compression", "encoding"),
        *("dateFormat", "timestampFormat", "timestampNTZFormat"),
    )

    def part_suffix(self, job: WriteJob) -> str:
        return f"{self.part_extension}.gz" if job.is_gzipped else self.part_extension

    def check(self, job: WriteJob) -> None:
        job.options.choice("encoding", ("UTF-8", "UTF8"), "UTF-8")
        self.part_suffix(job)  # which checks the option `compression`
