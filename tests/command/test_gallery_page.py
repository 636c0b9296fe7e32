"""The page of `batch --gallery` in a real browser: Debian's chromium, driven by Playwright."""

import csv
import json
import shutil

import numpy as np
import pytest
from cohorts import read_report, write_list
from conftest import PROGRAM, Command
from galleries import CHROMIUM, launch_chromium, make_cohort, read_gallery, without_half

sync_api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
expect = sync_api.expect

EMPTY, HALF = "labels/p006.nii", "labels/p003.nii"
STRANGE_NAMES = ['<b>&".nii', "</script><!--<script>.nii", "=1+1, 'ä'.nii", "<img src=gone>.nii"]


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def page(browser):
    """A tab with its own storage. Any error in it fails the test."""
    with browser.new_context(viewport={"width": 1440, "height": 860}) as context:
        tab, errors = context.new_page(), []
        tab.on("pageerror", lambda error: errors.append(error))
        tab.on("console", lambda message: errors.append(message.text))
        yield tab
    assert not errors


@pytest.fixture(scope="module")
def gallery(tmp_path_factory):
    """Ten lungs of different sizes, of which one is empty and one lacks its upper half."""
    folder = tmp_path_factory.mktemp("gallery")
    names = make_cohort(folder, 10, {3: without_half, 6: np.zeros_like})
    Command(PROGRAM, folder)("batch", *(f"labels/{name}" for name in names), "--gallery", "qc.html")
    return folder / "qc.html"


@pytest.fixture
def open_cards(page, gallery, tmp_path):
    """Opens the page with other cards, which is quicker than drawing a picture for each."""

    def open_with(cards):
        data = read_gallery(gallery)
        usual = data["cards"][0] | {"figures": {}, "by_label": {"label": []}}
        data["cards"] = [usual | {"input": str(row)} | card for row, card in enumerate(cards)]
        head, rest = gallery.read_text().split('application/json">')
        text = f'{head}application/json">{json.dumps(data)}{rest[rest.index("</script>") :]}'
        (tmp_path / "qc.html").write_text(text)
        shutil.copytree(gallery.with_name("qc_files"), tmp_path / "qc_files", dirs_exist_ok=True)
        page.goto((tmp_path / "qc.html").as_uri())

    return open_with


def names(page):
    return page.locator(".card h2").all_text_contents()


def flagged(page):
    return page.locator(".card:not(:has(.badge.ok)) h2").all_text_contents()


def press(page, *keys):
    """Returns the name of the current card."""
    for key in keys:
        page.keyboard.press(key)
    return page.locator(".current h2").text_content()


def volumes(*values):
    return [{"figures": {"volume_ml": value}} for value in values]


def test_an_empty_and_a_half_missing_mask_come_first_and_the_page_loads_only_its_own(page, gallery):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(gallery.as_uri())
    assert names(page)[:2] == flagged(page) == [EMPTY, HALF]
    expect(page.locator(".card .findings").nth(1)).to_contain_text("% of the median")
    cards = read_gallery(gallery)["cards"]
    sizes = [card["figures"]["volume_ml"] for card in cards if card["input"] not in (EMPTY, HALF)]
    assert max(sizes) > 1.5 * min(sizes)

    press(page, "End", "Enter")
    for image in page.locator("img").all():
        expect(image).not_to_have_js_property("naturalWidth", 0)
    own = [gallery, *gallery.with_name("qc_files").iterdir()]
    assert set(requests) == {path.as_uri() for path in own}


def test_sorting_and_filtering(page, gallery):
    page.goto(gallery.as_uri())
    cards = read_gallery(gallery)["cards"]
    by_volume = [card["input"] for card in sorted(cards, key=lambda c: c["figures"]["volume_ml"])]
    page.select_option("#sort", label="Volume")
    assert names(page) == by_volume
    page.click("#reverse")
    assert names(page) == by_volume[::-1]

    # The empty mask has no such label, so it is last in either direction.
    page.select_option("#label", label="label 2")
    with_label = [card for card in cards if card["input"] != EMPTY]
    with_label.sort(key=lambda card: -card["by_label"]["volume_ml"][1])
    assert names(page) == [*(card["input"] for card in with_label), EMPTY]

    page.click("#filters [value=outlier]")
    assert names(page) == [HALF]
    page.click("#filters [value=all]")
    page.keyboard.type("/P006")
    assert names(page) == [EMPTY]
    page.keyboard.type("b ")
    expect(page.locator("#nothing")).to_be_visible()
    press(page, "Escape")
    assert len(names(page)) == 10
    expect(page.locator("#export")).to_be_disabled()


def test_keys_move_enlarge_and_tick(page, gallery):
    page.goto(gallery.as_uri())
    order = names(page)
    assert press(page, "ArrowLeft", "ArrowRight") == order[1]
    assert press(page, "ArrowDown") == order[4]
    assert press(page, "End", "ArrowRight", "ArrowUp") == order[6]
    press(page, "Home", "Enter", "ArrowRight", "Space")
    expect(page.locator("#viewer-name")).to_have_text(HALF)
    expect(page.locator("#viewer-tick")).to_be_checked()
    expect(page.locator("#details")).to_contain_text("Height")
    press(page, "Escape", "ArrowRight", "b", "ArrowRight", "b", "b", "?")
    expect(page.locator("#viewer")).to_be_hidden()
    expect(page.locator("#help")).to_be_visible()
    assert page.locator(".ticked h2").all_text_contents() == order[1:3]


def test_names_stay_text_and_ticks_outlive_a_reload_and_serve_as_a_list(
    page, gallery, voxhalo, tmp_path
):
    (tmp_path / "<").mkdir()
    for name in [*STRANGE_NAMES[:3], "good.nii"]:
        shutil.copy(gallery.parent / HALF, tmp_path / name)
    rows = [
        [name, cell] for name, cell in zip(STRANGE_NAMES, ["007", "-5", "@x", "<i>"], strict=True)
    ]
    write_list(tmp_path / "list.csv", [["input", "<u>id"], *rows, ["good.nii", "1"]])
    voxhalo("batch", "--list", "list.csv", "--gallery", "<q>#%?.html", status=1)
    page.goto((tmp_path / "<q>#%?.html").as_uri())
    assert names(page) == [rows[3][0], *STRANGE_NAMES[:3], "good.nii"]
    page.locator(".card input").first.click()
    press(page, "ArrowRight", "b", "ArrowRight", "b", "ArrowRight", "b", "Enter")
    expect(page.locator("#viewer img")).not_to_have_js_property("naturalWidth", 0)
    assert page.locator("b, i, u, q, [src=gone]").count() == 0

    page.reload()
    with page.expect_download() as download:
        page.click("#export")
    download.value.save_as(tmp_path / "bad.csv")
    with open(tmp_path / "bad.csv", newline="", encoding="utf-8-sig") as file:
        assert list(csv.reader(file)) == [
            ["input", "<u>id", "voxhalo_qc"],
            [rows[0][0], "'007", "bad"],
            [rows[1][0], "-5", "bad"],
            ["'" + rows[2][0], "'@x", "bad"],
            [rows[3][0], "<i>", "bad"],
        ]
    steps = ["binarize", "-o", "out/{<u>id}.nii", "--report", "again.csv"]
    voxhalo("batch", "--list", "bad.csv", "--", *steps, status=1)
    statuses = [row["status"] for row in read_report(tmp_path / "again.csv")]
    assert statuses == ["ok", "ok", "ok", "failed"]
    assert {path.stem for path in (tmp_path / "out").iterdir()} == {"007", "-5", "@x"}


def test_small_and_identical_cohorts(page, open_cards):
    open_cards(volumes(4000, 4000, 2000, 0))
    assert flagged(page) == ["3", "2"]
    open_cards(volumes(4000, 2000, 0))
    assert names(page) == ["2", "1", "0"]
    open_cards(volumes(*[4000] * 20, 4100, 3700, 2000))
    assert flagged(page) == ["22"]
    expect(page.locator(".findings").first).to_have_text(
        "Volume 2,000 ml is 50% of the median, 4,000 ml"
    )


def test_what_most_inputs_share_does_not_bury_the_rest(page, open_cards):
    def scored(row, dice=0.9, missed=(None, None, 1), notes=()):
        return {
            "figures": {"volume_ml": 100, "dice": dice, "missed": missed.count(1)},
            "by_label": {"label": [1, 2, 3], "missed": missed},
            "notes": [f"{row + 1} NaN voxel{'s' * (row > 0)} in scans/{row}.nii", *notes],
        }

    faults = {2: {"notes": ["it leaked"]}, 4: {"missed": (1, None, 1)}, 5: {"dice": 0.4}}
    faults[7] = {"dice": 1}
    open_cards([scored(row, **faults.get(row, {})) for row in range(12)] + [{"error": "no"}])
    assert flagged(page) == ["12", "5", "4", "2"]
    expect(page.locator(".findings").nth(2)).to_have_text("Missed label 1")
    expect(page.locator(".notice")).to_contain_text(["miss label 3", "12 inputs have a note"])

    open_cards([*volumes(0, 0, 0, 0, 5, 0), {"figures": {}}])
    assert flagged(page) == ["6"]
    expect(page.locator(".findings li")).to_contain_text("not a mask or labels")


def test_one_label_can_be_an_outlier_or_absent_unless_many_scans_cut_it_off(page, open_cards):
    sizes = [{1: 1500, 2: 200, 3: 2 if row % 3 == 0 else 90} for row in range(30)]
    sizes[10][2] = 20
    del sizes[20][2]
    open_cards({"by_label": {"label": [*row], "volume_ml": [*row.values()]}} for row in sizes)
    assert flagged(page) == ["10", "20"]
    reasons = ["label 2: Volume 20 ml is 10% of the median", "Lacks label 2"]
    expect(page.locator(".findings li")).to_contain_text(reasons)


def test_five_thousand_inputs_are_shown_a_page_at_a_time(page, open_cards):
    sizes = 4000 * np.exp(np.random.default_rng(0).normal(0, 0.2, 5000))
    sizes[4321] = 900
    open_cards(volumes(*sizes))
    assert names(page)[0] == "4321"
    assert len(flagged(page)) < 10
    assert page.locator(".card").count() == 120
    page.select_option("#sort", label="Name")
    page.click("#next-page")
    assert press(page, "ArrowLeft") == "119"
    assert press(page, "End") == "4999"
    expect(page.locator("#position")).to_have_text("5,000 of 5,000")
