import errno
import os
import zipfile

import numpy as np
import pytest

import fasthough
from fasthough.model import file as model_file
from fasthough.model.file import FORMAT_VERSION, MAX_BYTES
from tests.io.tampering import assert_refused, read_arrays, with_array, with_field
from tests.naive.shapes import assert_finds, assert_same

CLASS = "model.classes.0"
PART = f"{CLASS}.components.0"
WEIGHTS, SLOPES = f"{PART}.votes.weights", f"{PART}.verifier.svm.slopes"
WORDS = "model.codebook.words"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


@pytest.fixture
def arrays(house_file):
    return read_arrays(house_file)


def test_a_repacked_model_finds_the_same(house_detector, new_houses, arrays, path):
    arrays[WEIGHTS] = np.asfortranarray(arrays[WEIGHTS].astype(">f8"))
    arrays[SLOPES] = np.asfortranarray(arrays[SLOPES].astype(">f8"))
    np.savez_compressed(path, **arrays)
    image = new_houses[0][0]
    assert_same(*(own.detect(image, threshold=0) for own in (fasthough.load(path), house_detector)))


def test_class_names_and_later_size_limits_are_kept_but_not_n_jobs(houses, new_houses, path):
    detector = fasthough.Detector(n_jobs=2).fit(*houses, [["häuschen/家"] * 2] * len(houses[0]))
    detector.set_params(min_size=np.float32(36)).save(path)
    loaded = fasthough.load(path)
    assert (loaded.min_size, loaded.n_jobs) == (36, None)
    found = loaded.detect(new_houses[0][0])
    assert_finds(found[found.labels == "häuschen/家"], new_houses[1][0])


def test_parameters_changed_after_fitting_are_saved_only_if_they_took_effect(house_file, path):
    detector = fasthough.load(house_file)
    fitted_with = detector.get_params()
    changes = {"voting": "prism", "verify": False, "rotation": True, "random_state": 5}
    detector.set_params(**changes, max_size=90).save(path)
    assert fasthough.load(path).get_params() == fitted_with | {"max_size": 90}


def test_a_new_fit_saves_its_own_parameters(house_file, houses, path):
    detector = fasthough.load(house_file).set_params(voting="uniform", verify=False)
    detector.fit(*houses).save(path)
    assert fasthough.load(path).get_params() == detector.get_params()


def test_a_full_disk_leaves_the_old_file_whole(house_detector, path, monkeypatch):
    def fill_up(file, **_):
        file.write(b"half a model")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path.write_bytes(b"old")
    monkeypatch.setattr(np, "savez_compressed", fill_up)
    with pytest.raises(OSError, match="No space"):
        house_detector.save(path)
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == b"old"


def test_the_old_file_is_whole_until_the_new_one_is_on_disk(house_detector, path, monkeypatch):
    path.write_bytes(b"old")
    when_flushed = []
    monkeypatch.setattr(os, "fsync", lambda _: when_flushed.append(path.read_bytes()))
    house_detector.save(path)
    assert when_flushed[0] == b"old" and fasthough.load(path).classes_.tolist() == ["object"]


def test_saving_keeps_a_link_and_the_files_permissions(house_detector, path):
    path.touch(0o600)
    (link := path.with_name("latest")).symlink_to(path)
    house_detector.save(link)
    assert link.is_symlink() and zipfile.is_zipfile(path) and path.stat().st_mode & 0o777 == 0o600


def test_missing_files_and_folders(house_detector, path):
    with pytest.raises(FileNotFoundError):
        fasthough.load(path)
    with pytest.raises(FileNotFoundError, match="no such folder"):
        house_detector.save(path / "model.npz")
    assert_refused(path.parent, "folder")


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.9999])
def test_a_truncated_file(house_file, path, share):
    whole = house_file.read_bytes()
    path.write_bytes(whole[: int(share * len(whole))])
    assert_refused(path, "not a usable fasthough model")


def test_a_flipped_bit(arrays, path):
    np.savez(path, **arrays)  # not compressed, so that the bit is one of a weight
    damaged = bytearray(path.read_bytes())
    damaged[damaged.index(arrays[WEIGHTS].tobytes())] ^= 1
    path.write_bytes(damaged)
    assert_refused(path, "CRC")


def test_a_flipped_bit_in_a_compressed_array(house_file, path):
    damaged = bytearray(house_file.read_bytes())
    damaged[damaged.index(f"{WEIGHTS}.npy".encode()) + 500] ^= 1
    path.write_bytes(damaged)
    assert_refused(path, "not a usable fasthough model")


@pytest.mark.parametrize(
    ("name", "edit", "cause"),
    [
        ("format_version", lambda _: FORMAT_VERSION + 1, "needs a newer fasthough"),
        ("format_version", None, "format_version.* is missing"),
        ("header", lambda text: text[:-9], "not a usable"),
        ("header", lambda _: np.full(10**5, ord("["), np.uint8), "not a usable"),
        (WEIGHTS, None, "weights.* is missing"),
        (WEIGHTS, lambda _: np.array([print]), "does not hold numbers"),
        (WEIGHTS, lambda weights: weights[:-4], "does not fit the codebook"),
        (WEIGHTS, lambda weights: weights[..., 1:], "wrong shape"),
        (WEIGHTS, lambda weights: weights.ravel(), "wrong shape"),
        (WEIGHTS, lambda weights: weights.astype(int), "wrong type"),
        (WEIGHTS, lambda weights: weights * np.nan, "not finite"),
        (WORDS, lambda words: words[:-1], "wrong shape"),
        (WORDS, lambda words: words * 100, "out of range"),
        (SLOPES, lambda slopes: slopes[1:], "does not fit the window"),
        (SLOPES, lambda slopes: slopes + np.inf, "not finite"),
        (SLOPES, lambda slopes: np.full_like(slopes, np.inf, np.float16), "not finite|wrong type"),
        (f"{PART}.votes.poses.shapes", np.negative, "poses"),
    ],
)
def test_an_edited_array(arrays, path, name, edit, cause):
    np.savez(path, **with_array(arrays, name, edit))
    assert_refused(path, cause)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("kind", "Oracle", "Oracle"),
        ("kind", "SlidingWindowDetector", "parameters are not valid"),
        ("parameters.min_size", -1, "min_size"),
        ("model.classes", [], "number of classes"),
        ("model.codebook", None, "does not fit the codebook"),
        ("model.codebook.bin_pixels", 3, "bins"),
        ("model.codebook.radius", 1e6, "radius"),
        ("model.rules.levels_per_octave", 10**6, "levels_per_octave"),
        ("model.rules.proposals", 2.5, "whole number"),
        ("model.surprise", 1, "wrong fields"),
        (f"{CLASS}.name", 7, "must be text"),
        (f"{CLASS}.min_size", 0, "min_size"),
        (f"{CLASS}.threshold", 2, "threshold"),
        (f"{PART}.scoring.offset", float("nan"), "offset"),
        (f"{PART}.verifier.hog.across", 1, "does not fit the window"),
        (f"{PART}.verifier.hog.leeway", 1e8, "leeway"),
    ],
)
def test_an_edited_header(arrays, path, field, value, cause):
    np.savez(path, **with_field(arrays, field, value))
    assert_refused(path, cause)


def test_an_array_that_claims_more_than_it_holds(path):
    with zipfile.ZipFile(path, "w") as archive, archive.open("header.npy", "w") as member:
        claim = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
        np.lib.format.write_array_header_1_0(member, claim)
    assert_refused(path, "cut short")


def test_an_oversized_file(path):
    path.touch()
    os.truncate(path, MAX_BYTES + 1)
    assert_refused(path, "over the limit")


def test_a_small_file_that_unpacks_beyond_the_limit(arrays, path, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_BYTES", 2**22)
    np.savez_compressed(path, **arrays, padding=np.zeros(2**22, np.uint8))
    assert_refused(path, "unpacks to over")


def test_a_model_too_big_to_load_is_not_saved(house_detector, path, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="the model is over"):
        house_detector.save(path)
    assert not path.exists()
