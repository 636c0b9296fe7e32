"""Label names in NIfTI files, and how they follow the labels through a chain."""

import xml.etree.ElementTree as ET

import nibabel
import numpy as np
import pytest
from cohorts import statuses, write_list
from images import load, noise, save
from nibabel.nifti1 import Nifti1Extension

ORGANS = {1: "spleen", 2: "left kidney", 5: "liver"}
OTHERS = {1: "one", 2: "two"}
COMMENT = Nifti1Extension("comment", b"a remark")


def label_map(shape=(12, 10, 8)):
    labels = np.zeros(shape, "uint8")
    labels[1:4, 1:5, 1:5], labels[5:8, 1:5, 2:6], labels[2:9, 6:9, 1:7] = ORGANS
    return labels


def table(body, code=0):
    start = '<?xml version="1.0"?> <CaretExtension> <VolumeInformation Index="0"> <LabelTable>'
    end = "</LabelTable> </VolumeInformation></CaretExtension>\n  "
    return Nifti1Extension(code, (start + body + end).encode())


def table_of(names):
    line = '<Label Key="{}" Red="1.0" Green="0.5019607843137255" Blue="0.0" Alpha="1">'
    return table("".join(f"{line.format(k)}<![CDATA[{v}]]></Label>\n" for k, v in names.items()))


def save_with(path, voxels, *extensions):
    image = nibabel.Nifti1Image(voxels, np.eye(4))
    image.header.extensions.extend(extensions)
    nibabel.save(image, path)


def extensions(path):
    return [(one.get_code(), one.get_content()) for one in nibabel.load(path).header.extensions]


def stored_names(path):
    """Parses the first extension as strict XML, which is what TotalSegmentator does."""
    found = extensions(path)
    if not found:
        return {}
    root = ET.fromstring(found[0][1])
    assert root.tag == "CaretExtension"
    labels = root.findall("VolumeInformation/LabelTable/Label")
    return {int(label.get("Key")): label.text for label in labels}


def listed(voxhalo, *words):
    return {one["label"]: one["name"] for one in voxhalo.json("info", *words)["label_names"]}


@pytest.fixture
def folder(voxhalo, tmp_path):
    save_with(tmp_path / "named.nii.gz", label_map(), table_of(ORGANS), COMMENT)
    save_with(tmp_path / "bare.nii.gz", label_map())
    save_with(tmp_path / "ct.nii.gz", noise(label_map().shape))
    (tmp_path / "t.txt").write_text("1 one\n2 two\n")
    return tmp_path


def test_info_counts_and_lists_the_names(voxhalo, folder):
    text = voxhalo("info", "named.nii.gz", "--at", "3,7,3").stdout
    assert "label names  3\n" in text
    assert "value        5 (liver)\n" in text
    first = voxhalo.json("info", "named.nii.gz")["label_names"][0]
    assert first == {"label": 1, "name": "spleen", "colour": [255, 128, 0]}
    assert "names" not in voxhalo("info", "bare.nii.gz").stdout
    assert listed(voxhalo, "bare.nii.gz") == {}
    assert listed(voxhalo, "named.nii.gz", "--names", "t.txt") == OTHERS
    assert listed(voxhalo, "bare.nii.gz", "--names", "named.nii.gz") == ORGANS
    message = voxhalo.fails("info", "named.nii.gz", "--names", "bare.nii.gz", status=3)
    assert "bare.nii.gz: the image has no label names" in message


def test_the_names_of_a_real_totalsegmentator_file(voxhalo, data, tmp_path):
    path = data / "ct/abdomen_3mm_labels.nii.gz"
    assert len(stored_names(path)) == 117
    assert listed(voxhalo, path) == stored_names(path)
    voxhalo("run", path, "crop", "resample", "--voxel-size", "6", "-o", "out.nii.gz")
    assert stored_names(tmp_path / "out.nii.gz") == stored_names(path)
    before, after = (voxhalo.json("info", one)["label_names"] for one in (path, "out.nii.gz"))
    assert before == after


def test_other_spellings_of_the_xml(voxhalo, tmp_path):
    body = """<!-- <Label Key="9">no</Label> --><Label Key="0">???</Label><Label Key="4"/>
        <Label Blue='1' Key = '2' Green="0" Red="1e-3">\n a &amp; &#233;&#x809d; </Label >
        <Label Key="3"><![CDATA[<Label Key="8">]]></Label>"""
    save_with(tmp_path / "a.nii", label_map(), COMMENT, table(body, code=30))
    assert voxhalo.json("info", "a.nii")["label_names"] == [
        {"label": 2, "name": "a & é肝", "colour": [0, 0, 255]},
        {"label": 3, "name": '<Label Key="8">', "colour": None},
    ]


@pytest.mark.parametrize(
    "body",
    [
        '<Label Key="1"><![CDATA[liver</Label>',
        '<Label Key="one">liver</Label>',
        '<Label Key="1" Red="2" Green="0" Blue="0">liver</Label>',
        '<Label Key="1">liver</Label><Label Key="1">spleen</Label>',
        '<Label Key="1">&#27;[2J</Label>',
        f'<Label Key="1">{"x" * 256}</Label>',
    ],
    ids=["unclosed", "key", "colour", "twice", "control", "long"],
)
def test_a_damaged_table_gives_a_note_and_no_names(voxhalo, tmp_path, body):
    save_with(tmp_path / "a.nii", label_map(), table(body))
    done = voxhalo("run", "a.nii", "save", "same.nii", "pad", "--margin", "1", "-o", "b.nii")
    assert done.stderr.count("a.nii: its table of label names is damaged") == 1
    assert extensions(tmp_path / "same.nii") == extensions(tmp_path / "a.nii")
    assert extensions(tmp_path / "b.nii") == []


@pytest.mark.parametrize("output", ["out.nii", "out.nii.gz", "out.hdr"])
def test_any_name_and_colour_comes_back(voxhalo, folder, output):
    names = ['<b>&"', "a]]>b]]]>", "Leber ä 肝 🫁", "%s %n", "é" * 127]
    expected = [
        {"label": label, "name": names[label % 5], "colour": [label - 1, 256 - label, 0]}
        for label in range(1, 257)
    ]
    lines = ['{label} {colour[0]} {colour[1]} 0 1 1 1 "{name}"\n'.format(**one) for one in expected]
    (folder / "t.txt").write_text("".join(lines), encoding="utf-8")
    voxhalo("run", "bare.nii.gz", "--names", "t.txt", "-o", output)
    assert voxhalo.json("info", output)["label_names"] == expected
    assert stored_names(folder / output) == {one["label"]: one["name"] for one in expected}
    np.testing.assert_array_equal(load(folder / output), label_map())


def test_a_conversion_keeps_the_extensions_and_replaces_only_a_stale_table(voxhalo, folder):
    save_with(folder / "a.nii", label_map(), COMMENT, table_of(ORGANS), table_of({1: "older"}))
    voxhalo("run", "a.nii", "-o", "same.nii")
    assert extensions(folder / "same.nii") == extensions(folder / "a.nii")
    voxhalo("run", "a.nii", "--names", "t.txt", "-o", "new.nii")
    assert stored_names(folder / "new.nii") == OTHERS
    assert extensions(folder / "new.nii")[1:] == [(6, b"a remark")]


KEEPING = [
    "crop",
    "pad --margin 2",
    "reorient --to LPS",
    "resample --voxel-size 2",
    "resample --voxel-size 2 --interpolation nearest",
    "cast --type int32",
    "mask bare.nii.gz",
    "nan --to 0",
    "crop as a gaussian --sigma 1 use a",
    "use input load ct.nii.gz mask @input load named.nii.gz crop",
    "load ct.nii.gz grow-labels --seeds @input",
    "load ct.nii.gz watershed --seeds @input",
]
DROPPING = [
    "median",
    "nlm",
    "bilateral --sigma 1",
    "diffuse",
    "gradient --sigma 1",
    "vesselness --sigmas 1",
    "threshold --lower 5",
    "binarize",
    "binarize label",
    "rescale --offset 1",
    "resample --voxel-size 2 --interpolation linear",
    "load ct.nii.gz mask @input",
]


@pytest.mark.parametrize("steps", KEEPING + DROPPING)
def test_names_follow_the_labels(on_device, folder, steps):
    on_device("run", "named.nii.gz", *steps.split(), "-o", "out.nii")
    assert stored_names(folder / "out.nii") == (ORGANS if steps in KEEPING else {})
    assert len(extensions(folder / "out.nii")) == (steps in KEEPING)


def test_names_follow_the_slabs_of_a_large_file(voxhalo, folder):
    save_with(folder / "large.nii.gz", label_map((256, 256, 100)), table_of(ORGANS))
    steps = "save a.nii cast --type int16 save b.nii as b median save c.nii use b crop"
    for given, names in ([], ORGANS), (["--names", "t.txt"], OTHERS):
        more = ["stats", "--threads", "2", *given]
        voxhalo("run", "large.nii.gz", *steps.split(), *more, "-o", "d.nii")
        found = [stored_names(folder / f"{name}.nii") for name in "abcd"]
        assert found == [names, names, {}, names]


def test_resample_does_not_take_a_scan_with_a_copied_header_for_labels(voxhalo, folder):
    save_with(folder / "a.nii", noise((12, 10, 8)), table_of(ORGANS))
    message = voxhalo.fails("run", "a.nii", "resample", "--voxel-size", 2, "-o", "b.nii", status=3)
    assert "has label names, but does not look like labels; give --interpolation" in message


@pytest.mark.parametrize(
    "line",
    [
        "ct.nii.gz save scan.nii load bare.nii.gz cast --type int16 stats save labels.nii",
        "ct.nii.gz crop --around bare.nii.gz save scan.nii load bare.nii.gz crop save labels.nii",
        "ct.nii.gz load named.nii.gz as m save labels.nii use input mask @m save scan.nii",
        "bare.nii.gz save labels.nii load ct.nii.gz save scan.nii use input stats",
        "bare.nii.gz crop --around named.nii.gz save labels.nii binarize label save scan.nii",
        "ct.nii.gz save scan.nii grow-labels --seeds bare.nii.gz save labels.nii",
    ],
)
def test_the_option_names_the_label_maps_and_not_the_scan(voxhalo, folder, line):
    assert "not used" not in voxhalo("run", *line.split(), "--names", "t.txt").stderr
    assert stored_names(folder / "labels.nii") == OTHERS
    assert stored_names(folder / "scan.nii") == {}


def test_new_labels_get_no_names_but_a_note(voxhalo, folder):
    line = "ct.nii.gz threshold --lower 0 label stats --names t.txt -o out.nii"
    assert "the names in t.txt are not used" in voxhalo("run", *line.split()).stderr
    assert stored_names(folder / "out.nii") == {}


@pytest.mark.parametrize("before", ["", "gaussian --sigma 1", "resample --voxel-size 2"])
def test_argmax_names_its_classes(voxhalo, folder, before):
    save(folder / "scores.nii", noise((6, 5, 4, 3), "float32"))
    line = ["run", "scores.nii", *before.split(), "argmax", "crop", "--names", "d.json", "-o"]
    (folder / "d.json").write_text('{"labels": {"background": 0, "a": 1, "b": 2, "ignore": 3}}')
    voxhalo(*line, "out.nii")
    assert stored_names(folder / "out.nii") == {1: "a", 2: "b", 3: "ignore"}
    (folder / "d.json").write_text('{"labels": {"background": 0, "a": 1, "b": 2, "c": 3}}')
    message = voxhalo.fails(*line, "other.nii", status=3)
    assert "d.json names label 3, but the image has only the classes 0 to 2" in message


@pytest.mark.parametrize(
    "line",
    [
        "run bare.nii.gz -o out.nii",
        "batch bare.nii.gz named.nii.gz -- crop -o out/{stem}.nii",
        "check bare.nii.gz crop --against scalar",
        "stats bare.nii.gz",
        "compare bare.nii.gz named.nii.gz",
        "view ct.nii.gz --mask bare.nii.gz -o view.png",
        "info bare.nii.gz",
    ],
    ids=lambda line: line.split()[0],
)
def test_each_command_reads_the_file(voxhalo, folder, line):
    message = voxhalo.fails(*line.split(), "--names", "none.txt", status=3)
    assert "none.txt: cannot be opened: No such file" in message
    voxhalo(*line.split(), "--names", "t.txt")


def test_a_batch_takes_each_row_s_names_and_resumes_by_them(voxhalo, folder):
    (folder / "study").mkdir()
    (folder / "study/u.txt").write_text("5 hepar\n")
    (folder / "study/bad.txt").write_text("5 hepar\nliver\n")
    rows = [("bare.nii.gz", "t.txt"), ("named.nii.gz", "u.txt"), ("ct.nii.gz", "bad.txt")]
    write_list(folder / "study/list.csv", [("input", "table"), *rows])
    line = "batch --list study/list.csv --names {table} --report r.csv --resume -- -o {stem}_n.nii"
    assert statuses(voxhalo.json(*line.split(), status=1)) == ["ok", "ok", "failed"]
    assert "bad.txt, line 2" in (folder / "r.csv").read_text()
    assert stored_names(folder / "bare_n.nii") == OTHERS
    assert stored_names(folder / "named_n.nii") == {5: "hepar"}
    (folder / "study/u.txt").write_text("5 Leber\n")
    assert statuses(voxhalo.json(*line.split(), status=1)) == ["skipped", "ok", "failed"]
    assert stored_names(folder / "named_n.nii") == {5: "Leber"}


@pytest.mark.parametrize(
    "line",
    [
        "batch bare.nii.gz -- crop -o out.nii --report",
        "batch bare.nii.gz -- stats --table",
        "run bare.nii.gz stats --table",
        "stats bare.nii.gz --table",
        "compare bare.nii.gz named.nii.gz --table",
    ],
)
def test_no_table_is_written_over_the_names_file(voxhalo, folder, line):
    assert "would replace" in voxhalo.fails(*line.split(), "t.txt", "--names", "t.txt", status=2)
    assert listed(voxhalo, "bare.nii.gz", "--names", "t.txt") == OTHERS
