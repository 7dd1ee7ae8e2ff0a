import h5py
import numpy as np
import pytest

from gazesdk import GazeError
from gazesdk.geometry.directions import separation_deg, to_directions
from tests.training import written_sets as sets
from training.datasets.opening import open_set
from training.datasets.splits import draw, split_by_person, usual_test_people
from training.evaluate import errors_deg, open_model
from training.models.face_patch import face_spec

FRAMES = np.arange(len(sets.FRAMES))


@pytest.mark.parametrize("write", sets.WRITERS)
def test_every_format_gives_the_same_faces_and_truth(tmp_path, write):
    write(tmp_path)
    data = open_set(tmp_path)
    assert len(data) == sets.PEOPLE * len(FRAMES)
    cut, truth = data.cut(FRAMES, face_spec(224)), [sets.normalised(index) for index in FRAMES]
    assert (
        separation_deg(to_directions(cut.angles_rad), np.array([f.gaze for f in truth])).max() < 1.5
    )
    middles = np.s_[..., 50:-50, 50:-50, :]
    expected = np.array([face.picture for face in truth], float)[middles]
    assert np.abs(cut.faces.patches["face"][:, 0][middles] - expected).mean() < 7
    with open_model("default", "cpu") as model:  # through another virtual camera
        assert errors_deg(model, data, FRAMES).mean() < 6

    split = split_by_person(data, usual_test_people(data, "haze"), seed=0)
    assert sorted(np.concatenate(split)) == list(range(len(data)))
    assert not set(data.people[split.test]) & set(
        data.people[np.r_[split.training, split.validation]]
    )


def test_the_published_row_of_mpiifacegaze(tmp_path):
    sets.mpii_frames(tmp_path)
    numbers = (
        "-0.232179 0.055685 0.018205 28.351504 1.174807 529.783734 "
        "27.792112 23.422692 524.537075 11.040978 166.869249 -27.728178"
    )
    (tmp_path / "p00/p00.txt").write_text(f"day01/0.jpg {'0 ' * 14}{numbers} right\r\n")
    data = open_set(tmp_path)
    angles_rad = data.cut([0], face_spec(224, data.camera)).angles_rad[0]
    assert angles_rad == pytest.approx((-0.298274, -0.026523), abs=1e-5)


def test_mirrored_twins_stay_on_one_side(tmp_path):
    sets.mpii_mat(tmp_path)
    with h5py.File(tmp_path / "p00.mat", "r+") as file:
        file["Data/data"][3:] = file["Data/data"][:3][..., ::-1]
        file["Data/label"][3:, :4] = file["Data/label"][:3, :4] * (1, -1, 1, -1)
    for seed in range(5):
        drawn, rest = draw(open_set(tmp_path), FRAMES, 1, seed)
        assert len(rest) == 4 and drawn[0] % 3 not in rest % 3


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda picture, label: (np.rot90(picture), label), "stored turned"),
        (lambda picture, label: (picture, label[[1, 0, 3, 2]]), "pitch and yaw swapped"),
        (lambda picture, label: (picture, np.degrees(label)), "face 1: .* in radians"),
        (lambda picture, label: (picture / 255, label), "expected 0 to 255"),
    ],
)
def test_a_copy_in_another_convention_is_refused(tmp_path, edit, words):
    sets.mpii_mat(tmp_path, edit)
    with pytest.raises(GazeError, match=words):
        open_set(tmp_path)


@pytest.mark.parametrize(
    ("write", "name", "old", "new", "words"),
    [
        (sets.mpii_frames, "p01/p01.txt", "day01/2.jpg", "day01/9.jpg", "line 3: there is no"),
        (sets.mpii_frames, "p01/p01.txt", "1.jpg 0", "1.jpg", "line 2: got 27 fields"),
        (sets.gazehub_eth, "Label/subject1.label", "4.jpg ", "4.jpg x", "line 6: got 'x"),
        (sets.gazehub_mpii, "Label/p00.label", "Origin Which", "Grid Which", "line 1: got the"),
        (sets.own_pictures, "labels.csv", "yaw_deg", "yaw", "line 1: .*expected columns"),
        (sets.own_pictures, "labels.csv", "0-1.jpg,p00,", "0-1.jpg,p00,n", "line 3: got 'n"),
    ],
)
def test_a_malformed_file_is_named_with_its_line(tmp_path, write, name, old, new, words):
    write(tmp_path)
    (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
    with pytest.raises(GazeError, match=f"{name}, {words}"):
        open_set(tmp_path)


def test_labels_from_a_spreadsheet_read_like_clean_ones(tmp_path):
    sets.own_pictures(tmp_path)
    clean, path = open_set(tmp_path), tmp_path / "labels.csv"
    text = path.read_text().replace(",", ";").replace(".", ",").replace(",jpg", ".jpg")
    text = text.replace("image", "Image").replace("0-3.jpg;p00", "0-3.jpg;P00")
    path.write_text(text + ";;;\n", "utf-8-sig", newline="\r\n")
    saved = open_set(tmp_path)
    assert np.array_equal(saved.directions, clean.directions)
    assert np.array_equal(saved.people, clean.people)
