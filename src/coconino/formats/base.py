"""`Format`, which holds all that is known of one file format, and `Request`, which is what a user asks to read."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from coconino.config.options import Options
from coconino.storage.settings import with_settings

if TYPE_CHECKING:  # these would load libraries that only reading or writing needs
    from coconino.formats.scan import Scan
    from coconino.formats.writing.contents import Contents
    from coconino.formats.writing.job import WriteJob
    from coconino.formats.writing.parts import Rows
    from coconino.formats.writing.statistics import Findings
    from coconino.storage.files import File
    from coconino.storage.targets import Target
    from coconino.types import DataType, StructType

DECLARED: dict[str, Format] = {}  # by each name and alias; use `registry`, which first imports the declarations


class Request(NamedTuple):
    """A read whose options have been checked against its format. The engine adds the last two fields."""

    format: Format
    paths: list[str]
    options: Options
    schema: StructType | None = None
    time_zone: str | None = None  # the session's, as DuckDB names it, for times in text that have none
    scratch: str = ""  # a folder for converted copies of files

    def with_settings(self, settings: Mapping[str, str]) -> Request:
        """The request with the session's settings for stores in place of the options that it leaves out."""
        return self._replace(options=with_settings(self.options, settings))

    @property
    def label(self) -> str:
        """What `explain` calls the files."""
        name = os.path.basename(self.paths[0].partition("?")[0].rstrip("/")) if self.paths else ""
        return name or self.format.name


class Format(ABC):
    """A format that can be read. Declaring a subclass with a `name` registers it.

    Every declaration is imported when any format is looked up, so a method imports its reader or writer itself.
    Instances have no state, and are pickled for Spark's executors.
    """

    name: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]] = ()
    extensions: ClassVar[tuple[str, ...]] = ()  # in lower case; the first is the usual one
    is_default: ClassVar[bool] = False  # whether it is used where neither the user nor an extension names a format
    needs_path: ClassVar[bool] = True
    read_options: ClassVar[tuple[str, ...]] = ()  # a name that ends in `*` stands for all that start so
    implied_options: ClassVar[Mapping[str, Any]] = {}  # defaults for a read in which the user names no format

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            return
        declared = cls()
        for name in (cls.name, *cls.aliases):
            if name in DECLARED:
                raise TypeError(f"{cls.__name__} and {type(DECLARED[name]).__name__} are both named {name}.")
            DECLARED[name] = declared

    @abstractmethod
    def scan(self, request: Request) -> Scan:
        """List the files and find their columns. The rows are read later, perhaps in another process."""

    def for_file(self, file: File) -> Format:
        """The format of a file that has one of the `extensions`, where its contents may show it to be another."""
        return self

    def companions(self, name: str) -> list[str]:
        """The names that the other files of a file with this name may have. They are replaced together with it."""
        return []


class WritableFormat(Format):
    """A format that can also be written, as one file or as a folder of part files."""

    write_options: ClassVar[tuple[str, ...]] = ()
    needs_geometry: ClassVar[bool] = False  # whether each row must have a geometry column
    allows_nested_geometry: ClassVar[bool] = False  # whether that may be a field of a struct
    appends_layers: ClassVar[bool] = False  # whether a single file can be appended to, and keeps its other layers
    has_freely_named_parts: ClassVar[bool] = False  # whether other programs' parts lack the prefix `part-`

    @property
    def part_extension(self) -> str:
        return self.extensions[0]

    def part_suffix(self, job: WriteJob) -> str:
        """The end of a part file's name: the extension, and that of any compression."""
        return self.part_extension

    def for_schema(self, schema: Any) -> WritableFormat:
        """The format in which to write such rows, when only the path's extension has named this one."""
        return self

    def check(self, job: WriteJob) -> None:
        """Refuse what can be refused before the query runs."""

    def start_from(self, job: WriteJob, target: Target) -> WriteJob:
        """The job for a single file that exists already, of which the new one may keep a part."""
        return job

    @abstractmethod
    def write(self, job: WriteJob, path: str, rows: Rows) -> Findings:
        """Write one file, and any companions, at a local path in a staging folder."""

    def restate_crs(self, job: WriteJob, path: str, srids: Mapping[str, int]) -> None:
        """Give a finished part that has no geometries the SRIDs of the others, if readers would refuse the mixture."""

    @abstractmethod
    def contents(self, file: File, options: Options, names: Collection[str]) -> Contents:
        """What a part file tells of its columns, for the check before an append.

        `options` are the writer's. `names` are those of the new columns, by which a header can be told from data.
        """

    def binding_types(self, file: File) -> dict[str, DataType]:
        """The types in a part file to which narrower columns must be cast before they are appended."""
        return {}
