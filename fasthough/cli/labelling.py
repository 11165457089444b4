"""Draft label files for a person to correct. A person's own are never replaced, nor rivalled."""

import os
from collections.abc import Sequence
from pathlib import Path

from fasthough.cli import class_lists
from fasthough.cli.class_lists import ClassList, ClassLists
from fasthough.cli.formats import Format, Results
from fasthough.cli.inputs import file_of, full_path
from fasthough.cli.label_places import files_of_stem, label_paths, labelled_by_hand, obstacle
from fasthough.cli.outputs import Outputs, replace_file
from fasthough.cli.terminal import counted, note
from fasthough.cli.text_files import locked
from fasthough.io.annotations import formats
from fasthough.io.annotations.finding import Finder
from fasthough.io.annotations.writing import Draft, as_labelme, as_voc, as_yolo
from fasthough.io.images import image_size

_SUFFIXES = {Format.labelme: ".json", Format.voc: ".xml", Format.yolo: ".txt"}


class Drafts:
    """The label files of one run, planned before any is written.

    Attributes:
        images: those to search, which no person has labelled.
        refused: how many others can have no label file. Each has been named.
    """

    def __init__(
        self,
        folder: Path,
        form: Format,
        images: Sequence[Path],
        named: Sequence[Path],
        classes: Sequence[str],
        outputs: Outputs,
    ) -> None:
        if folder.exists() and not folder.is_dir():
            raise ValueError(f"{folder} is a file, and --format {form} needs a folder")
        self._form, self._finder, top = form, Finder(), full_path(folder)
        present = list(filter(Path.is_file, images))
        self._labels = label_paths(present, named, top, _SUFFIXES[form], self._finder)
        self._by_hand = labelled_by_hand(top, present, self._finder)
        self._paired = {labelled.file: labelled.image for labelled in self._by_hand}
        self._unpaired: dict[Path, Path] = {}  # a person's files, and the images of their stems
        self.refused = 0

        done = {labelled.image.resolve() for labelled in self._by_hand}
        self.images = [
            image for image in images if image.resolve() not in done and self._is_free(image)
        ]
        if count := len(images) - len(self.images) - self.refused:
            note(f"Leaving {counted(count, 'image')} that a person has labelled or corrected.")
        if self._unpaired:
            note(f"Pairing {counted(len(self._unpaired), 'label file')} with these images by name.")
        wanted = [(image, self._labels[image]) for image in self.images if image in self._labels]
        self._lists = self._class_lists(top, classes, wanted) if form is Format.yolo else {}
        for _, label in wanted:
            outputs.reserve(label)
        outputs.enter_context(locked(top / "labels"))

    def are_turned(self, default: bool) -> bool:
        """As the person's boxes are, since a data set that mixes the two kinds trains badly."""
        theirs = [labelled.is_turned for labelled in self._by_hand if labelled.shapes]
        return any(theirs) if theirs else default

    def write(self, results: Results, turned: bool) -> None:
        for label, image in self._unpaired.items():
            self._finder.ledger(label.parent).enter(label, image, None)
        for source, found in results:
            image = file_of(source)
            draft = Draft(self._labels[image], image, image_size(image), found, turned)
            if self._is_by_hand(draft.file):  # saved meanwhile
                note(f"Leaving {draft.file}, which a person has just saved.")
                continue
            self._put(draft.file, self._text(draft), image)
            for earlier in files_of_stem(draft.file):
                if earlier != draft.file and self._finder.is_untouched(earlier):
                    earlier.unlink()

    def _class_lists(
        self, top: Path, classes: Sequence[str], wanted: list[tuple[Path, Path]]
    ) -> dict[Path, ClassList]:
        theirs = [file for file in self._unpaired if file.suffix == ".txt"]
        theirs += (
            labelled.file
            for labelled in self._by_hand
            if labelled.format is formats.Format.YOLO and labelled.shapes
        )
        lists = ClassLists(top, classes, sorted({file.parent for file in theirs}), self._finder)
        folders = {label.parent: full_path(image).parent for image, label in wanted}
        return {folder: lists.for_folder(folder, images) for folder, images in folders.items()}

    def _text(self, draft: Draft) -> str:
        if self._form is not Format.yolo:
            return as_voc(draft) if self._form is Format.voc else as_labelme(draft)
        folder = draft.file.parent
        indices, names = self._lists[folder]
        if names:
            self._lists[folder] = ClassList(indices)
            self._put(folder / class_lists.NAME, names, None)
        return as_yolo(draft, indices)

    def _put(self, file: Path, text: str, image: Path | None) -> None:
        if self._is_by_hand(file):
            raise ValueError(f"{file} is not a file that fasthough wrote, and will not be replaced")
        replace_file(file, data := text.encode())
        self._finder.ledger(file.parent).enter(file, image, data)

    def _is_free(self, image: Path) -> bool:
        if not (label := self._labels.get(image)):
            return True  # It is named as missing when its turn comes.
        if problem := obstacle(image, label, self._paired, self._finder):
            note(f"error: {image}: {problem}")
            self.refused += 1
            return False
        if not self._finder.namesake_of(label):  # Then only its stem says whose a file is.
            theirs = list(filter(self._is_by_hand, files_of_stem(label)))
            self._unpaired |= dict.fromkeys(theirs, image)
            return not theirs
        return not self._is_by_hand(label)

    def _is_by_hand(self, file: Path) -> bool:
        """Even an empty one, which says that the image shows nothing."""
        return os.path.lexists(file) and not self._finder.is_untouched(file)
