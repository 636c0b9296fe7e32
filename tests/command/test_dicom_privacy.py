"""A made-up name and birth date, planted all over a study, reach nothing that is written."""

import base64
import gzip
import re

import pytest
from dicom_reading import listed
from dicom_series import change, make_series, scan, write_images, write_series
from PIL import Image
from pydicom.datadict import DicomDictionary

NAME, BORN = "Quuxley^Zebedee", "19370521"
SECRETS = re.compile(rb"quuxley|zebedee|19370521|1937-05-21", re.I)
VOXELS = scan(dtype="uint8")


def planted(number):
    """Has the name or the date in every attribute of the main groups that holds text or a date."""
    text = f"{NAME} {BORN}"
    values = {"PN": NAME, "SH": NAME, "LO": text, "ST": text, "LT": text, "DA": BORN, "DT": BORN}
    images = make_series(VOXELS, number=number, StudyInstanceUID=f"2.25.{BORN}.{number}")
    attributes = {
        keyword: values[representation]
        for tag, (representation, *_, keyword) in DicomDictionary.items()
        if keyword and representation in values and tag >> 16 in (0x08, 0x10, 0x20, 0x32)
    }
    return change(images, **attributes, ProtocolName=text, RescaleType=text)


def contents(path):
    content = path.read_bytes()
    yield content
    if path.suffix == ".gz":
        yield gzip.decompress(content)
    if path.suffix == ".png":
        with Image.open(path) as picture:
            yield repr(picture.text).encode()
    yield from map(base64.b64decode, re.findall(rb"base64,([\w+/=]+)", content))


@pytest.mark.parametrize("state", ["sound", "two series", "uneven", "cut pixels", "cut header"])
def test_no_output_or_message_has_the_name_or_the_date(voxhalo, study, tmp_path, state):
    path = write_images(study, planted(1))[2]
    assert SECRETS.search(path.read_bytes())
    if state == "two series":
        write_images(study, planted(2))
    elif state == "uneven":
        path.unlink()
    elif state != "sound":
        path.write_bytes(path.read_bytes()[: -9 if state == "cut pixels" else 3000])
    lines = [
        "info study",
        "run study -o a.nii.gz --preview a.png",
        "run study -o b.hdr",
        "view study -o c.png",
        "stats study",
        "batch study -- threshold --lower 9 stats -o {stem}.nii --report r.csv --table t.csv "
        "--gallery g.html",
    ]
    for line in lines:
        is_done = state == "sound" or (state, line) == ("two series", "info study")
        for options in [[], ["--json"]]:
            status = 0 if is_done else 1 if line.startswith("batch") else 3
            done = voxhalo(*line.split(), *options, status=status)
            assert not SECRETS.search((done.stdout + done.stderr).encode())
    written = [path for path in tmp_path.rglob("*") if path.is_file() and path.parent != study]
    assert tmp_path / "r.csv" in written
    assert not [path for path in written if any(map(SECRETS.search, contents(path)))]


WITHHELD = [
    ("Chest QUUXLEY", {}),
    ("t1_zebedee_sag", {}),
    ("Chest for Wu", {"ReferringPhysicianName": "Wu^A"}),
    ("Chest X4471", {"PatientID": "X4471"}),
    ("Chest X4471", {"OtherPatientIDs": "X4471"}),
    ("Chest Frobnitz", {"PatientBirthName": "Frobnitz"}),
    ("Chest Frobnitz", {"NameOfPhysiciansReadingStudy": "Frobnitz^B"}),
    ("Chest Frobnitz", {"RequestingPhysician": "Frobnitz^B"}),
    ("Chest OFrob", {"PatientName": "O'Frob^B"}),
    ("Chest FRÖB", {"PatientName": "Fröb", "SpecificCharacterSet": "ISO_IR 100"}),
    *((f"Chest {date}", {}) for date in [BORN, "370521", "21.5.37", "5/21/37", "May 1937"]),
    *((f"Chest {date}", {}) for date in ["21MAY37", "21-May-37", "May 21, 37"]),
    *((f"Chest {date}", {"PatientBirthDate": BORN}) for date in ["21 05 37", "37_5_21"]),
]
SHOWN = ["Thorax 5.0 B31f", "t1_mprage_sag_p2_iso_1.0", "Bone marrow 3", "Schädel 1 2 3"]


def test_a_description_is_shown_unless_it_may_name_or_date_a_person(voxhalo, study):
    cases = [*WITHHELD, *((text, {"PatientBirthDate": BORN}) for text in SHOWN)]
    for number, (text, attributes) in enumerate(cases):
        attributes = {"PatientName": NAME, "SpecificCharacterSet": "ISO_IR 192"} | attributes
        write_series(study, VOXELS[..., 0], number=number, SeriesDescription=text, **attributes)
    assert [text for text in listed(voxhalo, "description") if text] == SHOWN


def test_a_description_cannot_control_the_terminal(voxhalo, study):
    for number, text in enumerate(["a\x1b[2Jb", "a\nb\7", "a\x9b2Jb"]):
        write_series(
            study, VOXELS, number=number, SeriesDescription=text, SpecificCharacterSet="ISO_IR 192"
        )
    lines = voxhalo("info", "study").stdout.split("\n")
    assert len(lines) == 5 and all(map(str.isprintable, lines))
