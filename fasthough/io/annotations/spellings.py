"""Class names that differ only in letter case, which is mostly a slip of whoever typed them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from fasthough.io.annotations.records import Contents

_LONGEST_SYMBOL = 2  # letters; the case tells "k" from "K", and "Co" from "CO"


def respellings(
    contents: Sequence[Contents], all_splits: Callable[[], Iterable[Contents]]
) -> dict[str, str]:
    """For each rarer spelling of a word, the commonest in all splits, so that those agree.

    Names in a list of classes were set apart on purpose, and stay.
    """
    listed = {name for content in contents for name in content.classes}
    typed = (name for name in _counts(contents) if name not in listed)
    clashes = [names for names in alike(typed) if len(names[0]) > _LONGEST_SYMBOL]
    counts = _counts(all_splits() if clashes else ())
    usual = {name.casefold(): name for name in sorted(counts, key=lambda n: (counts[n], n))}
    pairs = ((name, usual.get(name.casefold(), names[-1])) for names in clashes for name in names)
    return {name: spelling for name, spelling in pairs if name != spelling}


def respelled(content: Contents, spellings: dict[str, str]) -> Contents:
    records = [
        replace(
            record,
            boxes=[box._replace(label=spellings.get(box.label, box.label)) for box in record.boxes],
        )
        for record in content.records
    ]
    return replace(content, records=records)


def alike(names: Iterable[str]) -> Iterator[list[str]]:
    """Each group of names that differ only in letter case."""
    groups: dict[str, list[str]] = {}
    for name in sorted(names):
        groups.setdefault(name.casefold(), []).append(name)
    return (group for group in groups.values() if len(group) > 1)


def _counts(contents: Iterable[Contents]) -> Counter[str]:
    return Counter(box.label for own in contents for record in own.records for box in record.boxes)
