r"""Read a pattern of `java.util.regex`, and write it for RE2 or for the `regex` package.

The three spell much alike and mean different things: `$`, `.`, `\s`, `\b`, case and classes all differ. So nothing is
passed through. Each construct is written out with Java's meaning, and one that we do not know is refused.
"""

import enum
import math
import re
import sys
import unicodedata
from typing import NamedTuple

from coconino.errors import ExecutionError, shorten
from coconino.sql.builtins.strings import regex_classes as classes
from coconino.sql.builtins.strings.regex_classes import Members
from coconino.sql.builtins.strings.utf16 import has_astral, well_formed


class Dialect(enum.Enum):
    """The engine for which a pattern is written."""

    RE2 = enum.auto()
    PYTHON = enum.auto()
    PYTHON_UTF16 = enum.auto()  # for a subject made by `utf16.with_low_surrogates`


class Trait(enum.Flag):
    """What a pattern has that some engine treats otherwise than Java."""

    NONE = 0
    BEYOND_RE2 = enum.auto()
    END = enum.auto()  # `$`, which in Java also matches before a final line break
    LINES = enum.auto()  # `^` or `$` under the flag `m`
    WORD_BOUNDARY = enum.auto()
    EMPTY_LOOP = enum.auto()  # a repetition of what can match nothing
    CASELESS_REFERENCE = enum.auto()
    WIDE = enum.auto()  # Java then starts no search between two surrogates


class Piece(NamedTuple):
    """A translated part of a pattern, with what is known of its matches."""

    text: str  # a quantifier can follow it, unless it is a sequence or has one
    shortest: int = 1  # of its matches
    longest: float = 1
    size: int = 1  # with its repetitions written out, as the `regex` package does
    is_anchored: bool = False  # it matches only at the start of the subject
    is_rigid: bool = True  # it has no alternatives, and no repetition whose count is open
    is_capture: bool = False


class Translation(NamedTuple):
    """A pattern for one engine, with what is known of its groups and its matches."""

    text: str
    groups: int
    names: dict[str, int]
    kept: set[int]  # groups in a look-around or an atomic group, where Java keeps what a failed attempt captured
    unreliable: set[int]  # groups inside a loop of fixed length, which Java does not restore when it gives back a round
    traits: Trait
    can_be_empty: bool
    is_anchored: bool


_LARGEST = 200_000
_BREAKS = "\\n\\r\x85\u2028\u2029"
_LOW = "[\udc00-\udfff]"
_ASTRAL = "[\U00010000-\U0010ffff]"
_CONTROLS = {"a": 7, "e": 27, "f": 12, "n": 10, "r": 13, "t": 9}
_QUOTATION = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\.", re.DOTALL)
_COMMENTS = re.compile(f"(?:[ \t-\r]|#[^{_BREAKS}]*)*+")
_COUNTS = re.compile(r"\{([0-9]{1,9})(,([0-9]{1,9})?)?\}")
_FLAGS = re.compile(r"([idmsuxU]*)(?:-([idmsuxU]*))?([:)])")
_NAME = re.compile(r"<([a-zA-Z][a-zA-Z0-9]*)>")
_PROPERTY = re.compile(r"\{([^}]*)\}|([A-Z])")
_OCTAL = re.compile(r"[0-3][0-7]{2}|[0-7]{1,2}")
_HEXADECIMAL = re.compile(r"([0-9a-fA-F]{2})|\{([0-9a-fA-F]+)\}")
_CODE_UNITS = re.compile(r"([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})|([0-9a-fA-F]{4})")


def _unquoted(found: re.Match[str]) -> str:
    if found[1] is None:
        return found[0]
    return "".join(each if has_astral(each) else f"\\x{{{ord(each):x}}}" for each in found[1])


def _assertion(text: str, is_anchored: bool = False) -> Piece:
    return Piece(f"(?:{text})", 0, 0, is_anchored=is_anchored)


class _PatternReader:
    """A recursive descent that writes as it reads."""

    def __init__(self, pattern: str, dialect: Dialect) -> None:
        self.pattern, self.dialect = pattern, dialect
        self.source = _QUOTATION.sub(_unquoted, pattern)
        self.at = 0
        self.flags = ""
        self.traits = Trait.WIDE if has_astral(pattern) else Trait.NONE
        self.groups = 0
        self.names: dict[str, int] = {}
        self.closed: dict[int, Piece] = {}
        self.kept: set[int] = set()
        self.unreliable: set[int] = set()
        self.last_astral = max((at for at, each in enumerate(self.source) if each > "\uffff"), default=-1)
        self.has_bar = "|" in pattern
        self.is_behind = False
        self.counts_units = False  # Java measures a look-behind in code units, unless an astral character follows
        self.wide_sets = 0  # so far
        self.choices = 0  # captures, references and atomic groups so far: what depends on the order of trying

    def invalid(self, reason: str) -> ExecutionError:
        return ExecutionError(f"The regular expression '{shorten(self.pattern)}' is not valid: {reason}.")

    def unknown(self, what: str) -> ExecutionError:
        return ExecutionError(
            f"The embedded engine cannot match {shorten(what)}, in the regular expression '{shorten(self.pattern)}'."
        )

    def peek(self) -> str:
        if "x" in self.flags:
            self.read(_COMMENTS)
        return self.source[self.at : self.at + 1]

    def take(self, *options: str) -> str:
        self.peek()
        found = next((each for each in options if self.source.startswith(each, self.at)), "")
        self.at += len(found)
        return found

    def next_character(self) -> str:
        if self.at >= len(self.source):
            raise self.invalid("it ends too soon")
        self.at += 1
        return self.source[self.at - 1]

    def read(self, form: re.Pattern[str], what: str = "") -> re.Match[str]:
        if not (found := form.match(self.source, self.at)):
            raise self.invalid(f"{what} is malformed")
        self.at = found.end()
        return found

    def alternatives(self) -> Piece:
        options = [self.sequence()]
        while self.take("|"):
            options.append(self.sequence())
        texts, shortest, longest, sizes, anchored, rigid, _ = zip(*options)
        return Piece("|".join(texts), min(shortest), max(longest), sum(sizes), all(anchored), rigid == (True,))

    def sequence(self) -> Piece:
        pieces = []
        while self.peek() not in ("", "|", ")"):
            groups_before = self.groups
            if piece := self.atom():
                pieces.append(self.repeated(piece, groups_before))
        texts, shortest, longest, sizes, anchored, rigid, _ = zip(*pieces or [Piece("", 0, 0)])
        return Piece("".join(texts), sum(shortest), sum(longest), sum(sizes), anchored[0], all(rigid))

    def repeated(self, piece: Piece, groups_before: int) -> Piece:
        if self.peek() == "{":
            counts = self.read(_COUNTS, "a repetition")
            sign, low = counts[0], int(counts[1])
            high: float = low
            if counts[2]:  # a comma
                high = int(counts[3]) if counts[3] else math.inf
            if high < low:
                raise self.invalid(f"the repetition {sign} is backwards")
            sign = f"{{{low},{'' if high == math.inf else high}}}"
        elif sign := self.take("*", "+", "?"):
            low, high = int(sign == "+"), 1 if sign == "?" else math.inf
        else:
            return piece
        manner = self.take("?", "+")
        if (low, high) != (0, 1):
            self.check_loop(piece, low, high, groups_before)
        text = piece.text + sign + manner
        if manner == "+":
            self.traits |= Trait.BEYOND_RE2
            self.choices += 1
            self.keep_groups_after(groups_before)
            text = f"(?>(?>{piece.text}){sign})"  # Java does not go back into an earlier round either
        longest = piece.longest * high if piece.longest and high else 0
        return Piece(
            text, piece.shortest * low, longest, piece.size * max(low, 1), is_rigid=piece.is_rigid and low == high
        )

    def check_loop(self, piece: Piece, low: int, high: float, groups_before: int) -> None:
        """Check a repetition.

        Java has its own ways with a loop whose rounds can be empty, and with one whose rounds are all alike.
        """
        if piece.shortest == 0 < piece.longest and low > 1:  # it stops at the first empty round
            raise self.unknown("a counted repetition of what can match nothing")
        if piece.shortest == 0:
            self.traits |= Trait.EMPTY_LOOP
        if piece.is_rigid:
            inner = range(groups_before + 1 + piece.is_capture, self.groups + 1)
            (self.kept if low == high else self.unreliable).update(inner)
        elif self.is_behind:
            raise self.unknown("a repeated choice in a look-behind")

    def atom(self) -> Piece | None:
        """The next character, class, group or assertion. None for flags, which match nothing."""
        character = self.next_character()
        if character == "(":
            return self.group()
        if character == "[":
            return self.one_of(*self.bracketed())
        if character == "\\":
            return self.escape()
        if character == ".":
            self.wide_sets += 1
            if "s" in self.flags:
                return self.one_of(classes.of_ranges([(0, sys.maxunicode)])._replace(is_wide=False))
            return self.consuming(f"[^{self.breaks()}]")
        if character == "^":
            return self.line_start() if "m" in self.flags else _assertion(r"\A", is_anchored=True)
        if character == "$":
            return self.line_end("m" in self.flags)
        if character in "*+?{":
            raise self.invalid(f"there is nothing for {character} to repeat")
        return self.literal(ord(character))

    def breaks(self) -> str:
        return r"\n" if "d" in self.flags else _BREAKS

    def line_start(self) -> Piece:
        self.traits |= Trait.LINES
        if self.dialect is Dialect.RE2:
            return _assertion("(?m:^)")
        return _assertion(rf"(?<![^{self.breaks()}]){self.outside_crlf()}(?!\Z)")

    def line_end(self, of_any_line: bool) -> Piece:
        self.traits |= Trait.LINES if of_any_line else Trait.END
        if self.dialect is Dialect.RE2:
            return _assertion("(?m:$)" if of_any_line else r"\z")
        if of_any_line:
            return _assertion(f"(?![^{self.breaks()}]){self.outside_crlf()}")
        last_break = r"\n" if "d" in self.flags else rf"\r\n|[{_BREAKS}]"
        return _assertion(rf"(?=(?:{last_break})?\Z){self.outside_crlf()}")

    def outside_crlf(self) -> str:
        return "" if "d" in self.flags else r"(?!(?<=\r)\n)"

    def word_boundary(self, is_wanted: bool) -> Piece:
        """A boundary of words. Java 17 takes letters, digits and accents of any script, not only ASCII."""
        self.traits |= Trait.WORD_BOUNDARY
        if self.dialect is Dialect.RE2:
            return _assertion(r"\b" if is_wanted else r"\B")
        word = f"[{classes.UNICODE_WORD}]" if "U" in self.flags else r"(?:_|[\p{L}\p{Nd}]\p{Mn}*)"
        before = f"(?<={word}{_LOW}?)(?!{_LOW})"
        after = rf"(?={word}|\p{{Mn}}(?<={word}))"
        boundary = f"{before}(?!{after})|(?!{before}){after}"
        return _assertion(boundary if is_wanted else f"(?!{boundary})")

    def consuming(self, text: str) -> Piece:
        if self.dialect is not Dialect.PYTHON_UTF16:
            return Piece(text)
        if self.counts_units:  # it has one unit for each character, so the second half of a pair must do
            return Piece(f"(?:(?!{_ASTRAL}){text})")
        return Piece(f"(?:{text}(?:{_LOW}|(?<!{_ASTRAL})))")

    def one_of(self, members: Members, is_negated: bool = False) -> Piece:
        if not members.suits_re2:
            self.traits |= Trait.BEYOND_RE2
        if members.is_wide or is_negated:
            self.traits |= Trait.WIDE
            self.wide_sets += 1
        if len(members.text) == 1 and not is_negated:
            return self.consuming(members.text)
        if self.dialect is Dialect.RE2 and self.has_bar and not is_negated:
            # RE2 reads [Aa] as a caseless letter, and then loses the A of `a|[Aa]`. A surrogate is in no subject.
            return Piece(rf"[{members.text}\x{{d800}}]")
        return self.consuming(f"[{'^' if is_negated else ''}{members.text}]")

    def literal(self, code: int) -> Piece:
        return self.one_of(classes.between(code, None, self.flags))

    def group(self) -> Piece | None:
        outer, groups_before, opener = self.flags, self.groups, ""
        if not self.take("?"):
            piece = self.capture()
        elif opener := self.take("=", "!", ">"):
            self.traits |= Trait.BEYOND_RE2
            self.choices += opener == ">"
            inner = self.alternatives() if opener == ">" else self.looked_at(is_behind=False)
            piece = inner._replace(text=f"(?{opener}{inner.text})")
            if opener != ">":
                piece = Piece(piece.text, 0, 0, inner.size)
        elif opener := self.take("<=", "<!"):
            piece = self.look_behind(opener)
        elif self.peek() == "<":
            name = self.read(_NAME, "the name of a group")[1]
            if name in self.names:
                raise self.invalid(f"two groups are named {name}")
            self.names[name] = self.groups + 1
            piece = self.capture()
        else:
            added, removed, end = self.read(_FLAGS, "what follows (?").groups("")
            flags = set(self.flags + added.replace("U", "Uu")) - set(removed.replace("U", "Uu"))
            self.flags = "".join(sorted(flags))
            if end == ")":
                return None
            inner = self.alternatives()
            piece = inner._replace(text=f"(?:{inner.text})")
        if not self.take(")"):
            raise self.invalid("a group is not closed")
        if opener:
            self.keep_groups_after(groups_before)
        self.flags = outer
        return piece

    def keep_groups_after(self, number: int) -> None:
        self.kept.update(range(number + 1, self.groups + 1))

    def capture(self) -> Piece:
        self.groups += 1
        self.choices += 1
        number, inner = self.groups, self.alternatives()
        self.closed[number] = inner
        return inner._replace(text=f"({inner.text})", is_capture=True)

    def looked_at(self, is_behind: bool) -> Piece:
        outer = self.is_behind, self.counts_units
        self.is_behind, self.counts_units = is_behind, is_behind and self.last_astral < self.at
        inner = self.alternatives()
        self.is_behind, self.counts_units = outer
        return inner

    def look_behind(self, opener: str) -> Piece:
        self.traits |= Trait.BEYOND_RE2
        choices, wide_sets = self.choices, self.wide_sets
        inner = self.looked_at(is_behind=True)
        if inner.longest == math.inf:
            raise self.unknown("a look-behind with no greatest length")
        if inner.shortest != inner.longest and self.choices > choices:  # Java tries the shortest first
            raise self.unknown("a group that captures or is atomic in a look-behind of several lengths")
        may_span_pair = inner.longest > max(inner.shortest, 1) and self.wide_sets > wide_sets
        if may_span_pair and self.dialect is Dialect.PYTHON_UTF16:
            raise self.unknown("a look-behind of several lengths on text with a character beyond U+FFFF")
        return Piece(f"(?{opener}{inner.text})", 0, 0, inner.size)

    def reference(self, number: int) -> Piece:
        if number not in self.closed or number in self.unreliable:
            raise self.unknown("a reference to a group that has not ended, or is inside a repeated group")
        self.traits |= Trait.BEYOND_RE2
        self.choices += 1
        if "i" in self.flags and "u" not in self.flags:
            self.traits |= Trait.CASELESS_REFERENCE
        text = rf"(?{'i' if 'i' in self.flags else ''}:\g<{number}>)"
        return Piece(text, self.closed[number].shortest, math.inf)

    def escape(self) -> Piece:
        letter = self.next_character()
        if letter in "123456789":
            number = int(letter)
            while "0" <= self.peek() <= "9" and number * 10 + int(self.peek()) <= self.groups:
                number = number * 10 + int(self.next_character())
            return self.reference(number)
        if letter == "k":
            name = self.read(_NAME, "the name of a group")[1]
            if name not in self.names:
                raise self.invalid(f"no group is named {name}")
            return self.reference(self.names[name])
        if letter == "A":
            return _assertion(r"\A", is_anchored=True)
        if letter == "z":
            return _assertion(r"\z" if self.dialect is Dialect.RE2 else r"\Z")
        if letter == "Z":
            return self.line_end(of_any_line=False)
        if letter in "bB" and not self.source.startswith("{g}", self.at):
            return self.word_boundary(letter == "b")
        if letter == "R":
            return Piece(rf"(?:\r\n|[{classes.shorthand('v', '').text}])", 1, 2)
        if letter in "bGX":
            raise self.unknown(f"\\{letter}")
        found = self.escaped_characters(letter)
        return self.literal(found) if isinstance(found, int) else self.one_of(found)

    def escaped_characters(self, letter: str) -> int | Members:
        """The escapes that may also stand in a class."""
        if letter in "dDsSwWhHvV":
            return classes.shorthand(letter, self.flags)
        if letter in "pP":
            name = "".join(self.read(_PROPERTY, "a property").groups(""))
            if not (members := classes.named(name, letter == "P", self.flags)):
                raise self.unknown(f"the property {name}")
            return members
        if letter == "0":
            return int(self.read(_OCTAL, "an octal escape")[0], 8)
        if letter == "x":
            if (code := int("".join(self.read(_HEXADECIMAL, "an escape").groups("")), 16)) > sys.maxunicode:
                raise self.invalid("an escape is beyond Unicode")
            return code
        if letter == "u":
            high, low, alone = self.read(_CODE_UNITS, "an escape").groups()
            return int(alone, 16) if alone else ord(well_formed(chr(int(high, 16)) + chr(int(low, 16))))
        if letter == "c":
            return ord(self.next_character()) ^ 64
        if letter == "N":
            name = self.read(_PROPERTY, "the name of a character")[1] or ""
            try:
                return ord(unicodedata.lookup(name))
            except (KeyError, TypeError):
                raise self.unknown(f"the character named {name}") from None
        if letter.isascii() and letter.isalnum() and letter not in _CONTROLS:
            raise self.invalid(f"there is no escape \\{letter}")
        return _CONTROLS.get(letter, ord(letter))

    def bracketed(self) -> tuple[Members, bool]:
        """The rest of a class, and whether it is negated."""
        is_negated = self.source.startswith("^", self.at)
        self.at += is_negated
        operands: list[list[Members]] = [[]]
        follows_class = False
        while operands == [[]] or not self.take("]"):  # a bracket that comes first is a member
            if self.take("&&"):
                operands.append([])
                follows_class = self.peek() == "["
            elif self.take("["):
                members, is_complement = self.bracketed()
                operands[-1].append(classes.complement(members) if is_complement else members)
            elif follows_class or (len(operands) > 1 and self.peek() == "&"):  # versions of Java differ on these
                raise self.unknown("this use of &&")
            else:
                operands[-1].append(self.member())
        if not all(operands):
            raise self.unknown("&& without a class on each side")
        return classes.intersection([classes.union(each) for each in operands]), is_negated

    def member(self) -> Members:
        low = self.class_character()
        if isinstance(low, Members):
            return low
        if self.peek() != "-" or self.source.startswith(("-]", "-["), self.at):
            return classes.between(low, None, self.flags)
        self.at += 1
        if isinstance(high := self.class_character(), Members) or high < low:
            raise self.invalid("a range of characters is backwards, or ends in a class")
        return classes.between(low, high, self.flags)

    def class_character(self) -> int | Members:
        if not self.peek():
            raise self.invalid("a class is not closed")
        character = self.next_character()
        return self.escaped_characters(self.next_character()) if character == "\\" else ord(character)


def translated(pattern: str, dialect: Dialect) -> Translation:
    """A pattern in a dialect. Raises ExecutionError if it is not valid, or if we cannot match it as Java does."""
    reader = _PatternReader(pattern, dialect)
    try:
        whole = reader.alternatives()
    except RecursionError:
        raise reader.unknown("groups that are nested so deeply") from None
    if reader.peek():
        raise reader.invalid("a group is closed that was not opened")
    if whole.size > _LARGEST:
        raise reader.unknown("so many repetitions")
    return Translation(
        whole.text,
        reader.groups,
        reader.names,
        reader.kept,
        reader.unreliable,
        reader.traits,
        whole.shortest == 0,
        whole.is_anchored,
    )
