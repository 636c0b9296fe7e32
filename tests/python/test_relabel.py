"""The forms in which `select` and `relabel` take labels."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import voxhalo

LABELS = np.random.default_rng(0).integers(0, 12, (7, 9, 70), "uint8")


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (5, [5]),
        (np.uint8(5), [5]),
        ("1,3-5", [1, 3, 4, 5]),
        ([1, range(3, 6), "7-8"], [1, 3, 4, 5, 7, 8]),
        (range(2, 9, 3), [2, 5, 8]),
        (range(9, 2**31), [9, 10, 11]),
        ({3, 9}, [3, 9]),
        (np.array([2.0, 10.0], "float32"), [2, 10]),
    ],
)
def test_select_takes_numbers_ranges_and_collections(given, meant):
    expected = np.where(np.isin(LABELS, meant), LABELS, 0)
    assert_array_equal(voxhalo.select(LABELS, given), expected, strict=True)


def test_a_map_is_a_dictionary_or_text():
    table = np.array([0, 2, 1, 300, 300, 5, 0, 0, 0, 9, 10, 11], "int16")
    pairs = {1: 2, np.int64(2): np.float32(1), (3, 4): 300, range(6, 9): 0}
    for given in (pairs, "1=2,2=1,3-4=300,6-8=0"):
        assert_array_equal(voxhalo.relabel(LABELS, map=given), table[LABELS], strict=True)


def test_by_size_numbers_each_item_of_a_batch_alone():
    batch, results = np.array([[[9, 4, 4, 0]], [[4, 9, 9, 7]]], "int32"), {}
    found = voxhalo.relabel(batch, by="size", volume_axis=0, results=results)
    assert found.tolist() == [[[2, 1, 1, 0]], [[2, 1, 1, 3]]]
    assert [each["labels"] for each in results["per_volume"]] == [2, 3]


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: voxhalo.select(LABELS, []), "`labels` is empty"),
        (lambda: voxhalo.select(LABELS, [1.5]), "'1.5' is no whole number"),
        (lambda: voxhalo.select(LABELS, LABELS > 3), "numbers and names of labels, not"),
        (lambda: voxhalo.select(LABELS, {1: 2}), "numbers and names of labels, not"),
        (lambda: voxhalo.relabel(LABELS), "give either `map` or `by`"),
        (lambda: voxhalo.relabel(LABELS, map=[0, 2, 1]), "takes a dictionary"),
        (lambda: voxhalo.relabel(LABELS, map={1: [10, 11]}), "to one new number"),
        (lambda: voxhalo.relabel(LABELS, map={1: 2, (1, 3): 4}), "label 1 two numbers"),
    ],
)
def test_a_wrong_argument_is_explained(call, complaint):
    with pytest.raises(voxhalo.ArgumentError, match=complaint):
        call()


def test_a_name_reaches_the_library_whole():
    with pytest.raises(voxhalo.DataError, match=r"no label is named 'gyrus, a=b\\c'"):
        voxhalo.select(LABELS, [1, "gyrus, a=b\\c"])
