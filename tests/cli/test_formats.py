import csv
import io
from pathlib import Path

import numpy as np
import pytest

from fasthough import Detections
from fasthough.cli.formats import resume_jsonl, write_csv, write_jsonl, write_table


def written(write, name, label, *args):
    found = Detections(np.array([[-1.5, 2, 3, 4]]), np.array([0.5]), np.array([label]))
    write([(Path(name), found)], stream := io.StringIO(), *args)
    return stream.getvalue()


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(1)", " =1"])
def test_csv_cells_are_never_formulas(name):
    _, row = csv.reader(io.StringIO(written(write_csv, name, name)))
    assert row == [f"'{name}", f"'{name}", "0.5", "-1.5", "2.0", "3.0", "4.0"]


@pytest.mark.parametrize(
    ("write", "args"), [(write_csv, []), (write_jsonl, []), (write_table, [[]])]
)
def test_no_format_passes_control_characters_on(write, args):
    text = written(write, "a\x1b[2J\r\udcff.jpg", "{b}\x9b\t", *args)
    assert text.replace("\n", "").isprintable()


def test_resuming_keeps_the_whole_lines_wherever_the_kill_fell(tmp_path):
    line, output = written(write_jsonl, "a.jpg", "cat"), tmp_path / "out.jsonl"
    assert resume_jsonl(output) == set()
    for cut in range(2 * len(line)):
        output.write_text((line * 2)[:cut])
        whole = cut // len(line)
        assert resume_jsonl(output) == ({Path("a.jpg").absolute()} if whole else set())
        assert output.read_text() == line * whole


@pytest.mark.parametrize("text", ["my notes", '{"images": []}', "[1]\n", 'x\n{"image": '])
def test_resuming_leaves_any_other_file_alone(tmp_path, text):
    (output := tmp_path / "out.jsonl").write_text(text)
    with pytest.raises(ValueError, match="line 1"):
        resume_jsonl(output)
    assert output.read_text() == text
