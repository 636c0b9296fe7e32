"""Label names come from files, images and keywords, and follow the labels into results."""

import json
import pickle
from xml.etree import ElementTree

import nibabel
import numpy as np
import pytest
from conftest import AFFINE, on_host
from numpy.testing import assert_array_equal

import voxhalo

LABELS = np.random.default_rng(0).integers(0, 4, (3, 4, 5), "uint8").repeat(3, 0).repeat(3, 1)
NAMES = {1: "spleen", 2: 'rein <b>&" é', 3: "liver"}
TABLE = "".join(
    f'<Label Key="{label}" Red="1" Green="0" Blue="0.2" Alpha="1"><![CDATA[{name}]]></Label>'
    for label, name in NAMES.items()
)
XML = f"<CaretExtension><LabelTable>{TABLE}</LabelTable></CaretExtension>".encode()
RED = dict.fromkeys(NAMES, (255, 0, 51))


@pytest.fixture
def file(tmp_path):
    image = nibabel.Nifti1Image(LABELS, AFFINE)
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension(0, XML))
    image.to_filename(tmp_path / "labels.nii")
    return tmp_path / "labels.nii"


def names_in(path):
    """This reads a file as TotalSegmentator does, without voxhalo."""
    extensions = nibabel.load(path).header.extensions
    labels = ElementTree.fromstring(extensions[0].get_content()).iter("Label") if extensions else ()
    return {int(label.get("Key")): label.text for label in labels}


def test_a_file_brings_names_and_colours(file):
    image = voxhalo.read(file)
    copies = [image.names.copy(), pickle.loads(pickle.dumps(image)).names]
    others = [voxhalo.LabelNames(given) for given in (file, nibabel.load(file))]
    for names in (image.names, *copies, *others):
        assert (names, names.colours) == (NAMES, RED)


@pytest.mark.parametrize("load", [str, voxhalo.read, nibabel.load])
def test_names_follow_the_labels_into_a_file(load, file, tmp_path):
    chosen = voxhalo.select(load(file), [2, "Liver"])
    cropped = voxhalo.crop(chosen, first=(1, 1, 0), last=(8, 11, 4))
    result = voxhalo.keep(voxhalo.relabel(cropped, map={"liver": 9}), largest=1, per_label=True)
    assert [row["name"] for row in voxhalo.stats(result)] == [NAMES[2], "liver"]
    voxhalo.write(result, tmp_path / "a.nii.gz")
    assert names_in(tmp_path / "a.nii.gz") == {2: NAMES[2], 9: "liver"}
    assert voxhalo.read(tmp_path / "a.nii.gz").names.colours == {2: RED[2], 9: RED[3]}
    voxhalo.write(voxhalo.binarize(result), tmp_path / "a.nii.gz")
    assert names_in(tmp_path / "a.nii.gz") == {}


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image, nibabel.Nifti1Pair])
def test_nibabel_saves_the_names_of_a_result(kind, tmp_path):
    given = kind(LABELS, AFFINE)
    path = tmp_path / f"a{kind.valid_exts[0]}"
    voxhalo.select(given, "liver", names=NAMES).to_filename(path)
    assert names_in(path) == voxhalo.read(path).names == {3: "liver"}
    assert_array_equal(voxhalo.read(path).array, LABELS * (LABELS == 3))
    assert not given.header.extensions


def test_an_images_names_can_be_edited_replaced_and_removed(file, tmp_path):
    image, path = voxhalo.read(file), tmp_path / "a.nii"
    result = voxhalo.fill(image, per_label=True)
    image.names[1] = "lien"
    image.names.colours[1] = (1, 2, 3)
    voxhalo.write(image, path)
    assert names_in(path) == {**NAMES, 1: "lien"}
    assert voxhalo.read(path).names.colours == {**RED, 1: (1, 2, 3)}
    assert result.names == NAMES
    for names in ({2: "ren"}, {}):
        image.names = names
        voxhalo.write(image, path)
        assert names_in(path) == names
    assert voxhalo.read(file, names={1: "lien"}).names == {1: "lien"}


def test_other_voxels_get_names_only_when_asked(file):
    image = voxhalo.read(file)
    assert image.with_array(LABELS).names == {}
    assert image.with_array(LABELS, names=image.names).names.colours == RED


def test_each_form_of_names_serves_a_bare_array(form, tmp_path):
    by_name = {"background": 0, **{name: label for label, name in NAMES.items()}}
    (tmp_path / "dataset.json").write_text(json.dumps({"labels": by_name}))
    numpys = {np.int64(label): np.str_(name) for label, name in NAMES.items()}
    for names in (NAMES, numpys, by_name, json.loads(json.dumps(NAMES)), tmp_path / "dataset.json"):
        assert voxhalo.LabelNames(names) == NAMES
        found = voxhalo.select(form(LABELS), ["liver"], names=names)
        assert_array_equal(on_host(found), LABELS * (LABELS == 3))
    rows = voxhalo.compare(form(LABELS), form(LABELS), names=NAMES)["labels"]
    assert {row["label"]: row["name"] for row in rows} == NAMES
    voxhalo.write(form(LABELS), tmp_path / "a.nii", names=NAMES)
    assert names_in(tmp_path / "a.nii") == NAMES
    assert voxhalo.halo(LABELS, "select --labels 0,liver", names=NAMES) == (0, 0, 0)


def test_in_a_chain_only_the_label_maps_get_the_names(file):
    scan = voxhalo.Image(LABELS.astype(np.int16) - 900, affine=AFFINE)
    for steps, images in [(["use", "seg"], {"seg": LABELS}), (["load", file], {})]:
        steps, results = [*steps, "stats", "--image", "@input", "use", "input"], {}
        passed_on = voxhalo.run(scan, steps, images, names={3: "hepar"}, results=results)
        assert [row["name"] for row in results["tables"][0]] == ["", "", "hepar"]
        assert passed_on.names == {}
    grown = voxhalo.grow_labels(scan, seeds=scan.with_array(LABELS), names=NAMES)
    assert grown.names == NAMES


def test_the_names_are_those_of_the_classes():
    scores = voxhalo.Image(np.eye(4, dtype=np.float16)[LABELS], affine=AFFINE)
    assert voxhalo.argmax(scores, names=NAMES).names == NAMES
    assert voxhalo.resample(scores, voxel_size=2, argmax=True, names=NAMES).names == NAMES
    with pytest.raises(voxhalo.DataError, match="names label 7, but the image has only"):
        voxhalo.argmax(scores, names={7: "aorta"})


def test_one_name_with_two_numbers_is_not_scored(file):
    swapped = voxhalo.relabel(file, map={1: 3, 3: 1})
    with pytest.raises(voxhalo.DataError, match=r'"liver" is the label 1 in A .* relabel\(\.\.\.'):
        voxhalo.compare(swapped, file)
    with pytest.raises(voxhalo.DataError, match="paired by number"):
        voxhalo.compare(swapped, file, names=swapped.names)
    assert voxhalo.compare(swapped, file, names={})["labels"][0]["dice"] == 0


def test_notes_speak_python(file):
    with pytest.warns(voxhalo.Note, match="`names` is not used"):
        assert voxhalo.label(file, per_label=True, names=NAMES).names == {}
    with pytest.warns(voxhalo.Note, match="or also map 2 to 2 if"):
        voxhalo.relabel(file, map={1: 2})


def test_a_missing_name_is_explained(file):
    for call in (voxhalo.select, lambda a, name: voxhalo.run(a, ["select", "--labels", name])):
        with pytest.raises(voxhalo.DataError, match=r"or a dictionary or a file as `names`$"):
            call(LABELS, "liver")
        with pytest.raises(voxhalo.DataError, match="the names are liver, spleen"):
            call(file, "livr")


@pytest.mark.parametrize(
    ("names", "complaint"),
    [
        (["liver"], "takes a dictionary"),
        ({1.5: "liver"}, "not 1.5 with 'liver'"),
        ({-1: "liver"}, "not -1 with"),
        ({2**31: "liver"}, "from 0 to 2147483647"),
        ({1: 2}, "not 1 with 2"),
        ({"tumour": [1, 2]}, r"not 'tumour' with \[1, 2\]"),
        ({"liver": 1, "spleen": 1}, "label 1 is named twice"),
        ({1: ""}, "is empty"),
        ({1: "a\0b"}, "control character"),
        ({1: "\udc80"}, "not UTF-8"),
    ],
)
def test_wrong_names_are_refused(names, complaint):
    with pytest.raises(voxhalo.ArgumentError, match=complaint):
        voxhalo.Image(LABELS, names=names)
    with pytest.raises(voxhalo.ArgumentError, match=complaint):
        voxhalo.stats(LABELS, names=names)


def test_a_wrong_colour_or_file_is_refused(tmp_path):
    for colour in ((1, 2), (0.5, 0.5, 0.5), (0, 0, 256), "red"):
        with pytest.raises(voxhalo.ArgumentError, match="three whole numbers"):
            voxhalo.LabelNames(NAMES, colours={1: colour})
    with pytest.raises(voxhalo.FileError, match=r"absent\.txt"):
        voxhalo.stats(LABELS, names=tmp_path / "absent.txt")
