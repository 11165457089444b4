"""Parsers with limits, and errors that name their file."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn, TypeVar
from xml.etree import ElementTree
from xml.parsers import expat

MAX_BYTES = {".json": 1 << 30, ".yaml": 1 << 20, ".yml": 1 << 20}
MAX_OTHER_BYTES = 1 << 27
MAX_NESTING = 64

_START_BYTES = 1 << 14
_NAMES_SHOWN = 12

Row = TypeVar("Row")

# What walking a well-formed document of the wrong structure raises.
_MISSHAPEN = (AttributeError, LookupError, OverflowError, TypeError)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Report any fault in reading a file as one line that starts with its path."""
    try:
        yield
    except FileNotFoundError:
        raise FileNotFoundError(f"{path}: no such file") from None
    except UnicodeDecodeError:
        raise ValueError(f"{path}: the text is not UTF-8; save it as UTF-8") from None
    except RecursionError:
        raise ValueError(f"{path}: nested too deeply") from None
    except (json.JSONDecodeError, ElementTree.ParseError, expat.ExpatError) as error:
        raise ValueError(f"{path}: not valid {path.suffix[1:].upper()}: {error}") from None
    except (ValueError, OSError, *_MISSHAPEN) as error:
        raise ValueError(f"{path}: {_cause(error)}") from error


def read_each(items: Any, kind: str, read: Callable[[Any], Row | None]) -> list[Row]:
    """What `read` makes of each item, if anything. An error says which item it was."""
    if not isinstance(items, list):
        raise ValueError(f"expected a list of {kind}s")
    rows = []
    for position, item in enumerate(items, 1):
        try:
            if (row := read(item)) is not None:
                rows.append(row)
        except (ValueError, *_MISSHAPEN) as error:
            raise ValueError(f"{kind} {position}: {_cause(error)}") from error
    return rows


def read_bytes(path: Path) -> bytes:
    limit = MAX_BYTES.get(path.suffix.lower(), MAX_OTHER_BYTES)
    if path.stat().st_size > limit:
        raise ValueError(f"larger than the limit of {limit >> 20} MiB")
    if not path.is_file():
        raise ValueError("not a regular file")
    return path.read_bytes()


def read_text(path: Path) -> str:
    return read_bytes(path).decode("utf-8-sig")


def read_start(path: Path) -> str:
    """Enough of a file to tell what it is, even if it turns out not to be text."""
    if not path.is_file():
        return ""
    with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(_START_BYTES)
    return ""


def read_rows(path: Path, read: Callable[[list[str]], Row | None]) -> list[Row]:
    """What `read` makes of the fields on each line, apart from blank lines and comments."""

    def row(line: str) -> Row | None:
        fields = re.split(r"(?:^|\s)#", line, maxsplit=1)[0].split()
        return read(fields) if fields else None

    return read_each(read_text(path).splitlines(), "line", row)


def read_lines(path: Path) -> list[str]:
    """The lines that are not blank, stripped."""
    with naming(path):
        return [line.strip() for line in read_text(path).splitlines() if line.strip()]


def read_json(path: Path) -> Any:
    return json.loads(read_text(path))


def read_xml(path: Path, encoding: str | None = None) -> ElementTree.Element:
    data = read_bytes(path).lstrip()
    root_tag(data)
    root = ElementTree.fromstring(data.decode(encoding) if encoding else data)
    level = [root]
    for _ in range(MAX_NESTING):
        if not (level := [child for element in level for child in element]):
            return root
    raise ValueError(f"nested deeper than the limit of {MAX_NESTING} levels")


def root_tag(xml: bytes) -> str:
    """The first element's name. Entities, which can expand without bound, are refused."""
    tags = []

    def stop(tag: str, _attributes: object) -> NoReturn:
        tags.append(tag)
        raise StopIteration

    def refuse(*_declaration: object) -> NoReturn:
        raise ValueError("XML that declares entities or attribute defaults is not read")

    parser = expat.ParserCreate()
    parser.StartElementHandler = stop
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse
    with suppress(StopIteration):
        parser.Parse(xml.lstrip(), True)
    return tags[0]


def listed(names: Sequence[str]) -> str:
    """The first few, for a message."""
    more = f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def _cause(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"{error} is missing"
    return f"unexpected content ({error!s:.200})" if isinstance(error, _MISSHAPEN) else str(error)
