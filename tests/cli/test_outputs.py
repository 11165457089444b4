"""A command replaces only what fasthough wrote."""

import io
import json
import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from fasthough.cli import formats
from fasthough.cli.outputs import Outputs
from fasthough.cli.text_files import locked
from fasthough.io.seals import is_sealed, sealed

RESULTS = ["labels.xml", "labels.csv", "labels.json", "labels.jsonl"]
COMMANDS = {name: f"detect MODEL photos -o {name}" for name in RESULTS} | {
    "day2/0.jpg": "detect MODEL photos --annotate day2",
    "weights.npz": "train photos --no-verify --voting uniform -j 1 -o weights.npz",
    "report/errors-1-teapot.png": "evaluate MODEL photos --report report",
    "why.pdf": "explain MODEL --words 1 -o why.pdf",
    "stages.json": "profile MODEL photos --json stages.json",
    "trace.json": "profile MODEL photos --trace trace.json",
    "stages.svg": "profile MODEL photos --plot stages.svg",
}
SLOW_COMMANDS = {"demo.png": "demo", "race.png": "bench photos --plot race.png"}

pytestmark = pytest.mark.usefixtures("workplace")


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def write_foreign(name):
    Path(name).parent.mkdir(exist_ok=True)
    if name.endswith(".npz"):
        np.savez(name, weights=np.ones(3))
    else:
        shutil.copy("photos/1.jpg", name)


@pytest.mark.parametrize(("name", "command"), (COMMANDS | SLOW_COMMANDS).items())
def test_no_command_replaces_a_foreign_file(refused, name, command):
    write_foreign(name)
    before = contents()
    line = refused(*command.split())
    assert name in line and "--force" in line and contents() == before


@pytest.mark.parametrize(("name", "command"), COMMANDS.items())
def test_force_replaces_it_and_then_the_command_can_be_repeated(run, name, command):
    write_foreign(name)
    foreign = Path(name).read_bytes()
    assert run(*command.split(), "--force").status == 0
    assert Path(name).read_bytes() != foreign
    assert run(*command.split()).status == 0
    assert not list(Path().rglob("*.part"))


@pytest.mark.parametrize("name", RESULTS)
def test_results_corrected_by_hand_are_a_persons(run, refused, name):
    run("detect", "MODEL", "photos", "-o", name)
    corrected = Path(name).read_text().replace("teapot", "kettle", 1)
    Path(name).write_text(corrected)
    assert "changed since" in refused("detect", "MODEL", "photos", "-o", name)
    assert Path(name).read_text() == corrected


def test_labels_that_look_like_results_are_a_persons(run, refused):
    Path("labels.csv").write_text(run("detect", "MODEL", "photos", "-f", "csv").out)
    assert "--force" in refused("detect", "MODEL", "photos", "-o", "labels.csv")


def test_results_stay_ours_when_their_folder_moves(run):
    run("detect", "MODEL", "photos", "-o", "old/found.csv", "--annotate", "old")
    shutil.copytree("old", "new")
    assert run("detect", "MODEL", "photos", "-o", "new/found.csv", "--annotate", "new").status == 0


def test_force_replaces_no_input(refused):
    before = contents()
    for command in (
        "detect MODEL photos --annotate photos",
        "detect MODEL photos -o MODEL",
        "train photos -o photos/_annotations.coco.json",
        "profile --train photos --json photos/_annotations.coco.json",
    ):
        assert "input" in refused(*command.split(), "--force")
    assert contents() == before


def test_annotating_inside_the_input_folder_can_be_repeated(run):
    command = ["detect", "MODEL", "photos", "--annotate", "photos/boxed"]
    first, written = run(*command), contents("photos")
    second = run(*command)
    assert (second.status, second.out, contents("photos")) == (0, first.out, written)
    assert set(contents("photos/boxed")) == {Path(f"photos/boxed/{n}.jpg") for n in range(6)}


def test_annotated_copies_are_not_counted_with_their_photos(run):
    def counted(*images):
        return run("detect", "MODEL", *images, "-f", "counts").out.splitlines()[1:]

    before = counted("photos")
    run("detect", "MODEL", "photos", "--annotate", "photos/boxed")
    assert counted("photos") == before
    assert (len(counted("photos/boxed")), len(counted("photos", "photos/boxed/0.jpg"))) == (6, 7)


def test_a_report_inside_a_yolo_folder_is_no_background_image(run):
    Path("photos/_annotations.coco.json").unlink()
    Path("photos/classes.txt").write_text("teapot\n")
    Path("photos/0.txt").write_text("0 0.5 0.5 0.3 0.3\n")
    command = ["evaluate", "MODEL", "photos", "--json", "--report", "photos"]
    first, second = run(*command), run(*command)
    assert (second.status, second.out) == (0, first.out)


@pytest.mark.parametrize("name", RESULTS)
@pytest.mark.parametrize("sources", ["fotos", "photos fotos", "*.jpeg", "broken.jpg", "empty"])
def test_a_mistyped_input_spares_earlier_results(run, name, sources):
    Path("broken.jpg").write_text("not a photograph")
    Path("empty").mkdir()
    run("detect", "MODEL", "photos", "-o", name)
    before = contents()
    status, _, err = run("detect", "MODEL", *sources.split(), "-o", name)
    assert status == 1 and sources.split()[-1] in err and contents() == before


def test_a_mistyped_input_spares_an_earlier_profile(run):
    run("profile", "MODEL", "photos", "--json", "stages.json")
    before = contents()
    assert run("profile", "MODEL", "fotos", "--json", "stages.json").status == 1
    assert contents() == before


@pytest.mark.parametrize("name", RESULTS)
def test_an_interrupted_run_spares_earlier_results(run, interrupted, name):
    run("detect", "MODEL", "photos", "-o", name)
    before = Path(name).read_bytes()
    interrupted("detect", "MODEL", "photos", "-t", 0, "-o", name)
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("name", RESULTS)
def test_an_interrupted_first_run_can_be_repeated(run, interrupted, name):
    interrupted("detect", "MODEL", "photos", "-o", name)
    assert Path(name).stat().st_size
    assert run("detect", "MODEL", "photos", "-o", name).status == 0


def test_a_file_edited_during_the_run_is_kept(run, monkeypatch):
    run("detect", "MODEL", "photos", "-o", "found.csv")
    monkeypatch.setattr(formats, "write_csv", lambda *_, **__: Path("found.csv").write_text("mine"))
    assert run("detect", "MODEL", "photos", "-o", "found.csv").status == 1
    assert Path("found.csv").read_text() == "mine"


@pytest.mark.parametrize("options", [[], ["--resume"], ["--force"]])
def test_a_second_run_at_once_is_refused(refused, options):
    Path("link.jsonl").symlink_to("found.jsonl")
    with locked(Path("link.jsonl")):
        assert "another run" in refused("detect", "MODEL", "photos", "-o", "found.jsonl", *options)


def test_results_can_go_to_a_pipe(run):
    reading, writing = os.pipe()
    status = run("detect", "MODEL", "photos", "-f", "coco", "-o", f"/dev/fd/{writing}").status
    os.close(writing)
    with os.fdopen(reading) as pipe:
        assert status == 0 and json.load(pipe)


def test_replacing_keeps_links_and_permissions(run):
    command = ["detect", "MODEL", "photos", "-o", "link.csv", "--annotate", "boxed"]
    Path("link.csv").symlink_to("found.csv")
    run(*command)
    for path in (private := [Path("found.csv"), Path("boxed/0.jpg")]):
        path.chmod(0o600)
    assert run(*command).status == 0 and Path("link.csv").is_symlink()
    assert [path.stat().st_mode & 0o777 for path in private] == [0o600, 0o600]


def test_a_name_is_written_once():
    outputs = Outputs([], force=True)
    outputs.reserve_picture(Path("a.png"))
    with pytest.raises(ValueError, match="twice"):
        outputs.reserve_picture(Path("photos/../a.png"))


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".svg", ".pdf"])
def test_a_seal_leaves_the_picture_valid_and_shows_any_change(suffix):
    (figure := Figure((1, 1))).text(0, 0, "seal")
    figure.savefig(plain := io.BytesIO(), format=suffix[1:])
    (path := Path(f"a{suffix}")).write_bytes(data := sealed(plain.getvalue(), suffix))
    assert is_sealed(path)
    if suffix == ".svg":
        ElementTree.fromstring(data)
    elif suffix == ".pdf":
        assert data[int(data.split()[-2]) :].startswith(b"xref")
    else:
        Image.open(io.BytesIO(data)).verify()
        assert np.array_equal(Image.open(io.BytesIO(data)), Image.open(plain))
        assert cv2.imread(str(path)).shape == (100, 100, 3)
    for changed in (plain.getvalue(), data[:99] + b"!" + data[99:], data + b"% a note\n" * 9):
        path.write_bytes(changed)
        assert not is_sealed(path)
