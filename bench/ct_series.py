"""Writes a CT as a DICOM series, with about as many attributes as a scanner's files have."""

import io
from pathlib import Path

import numpy
from images import Array
from PIL import Image
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.encaps import encapsulate

INTERCEPT, BITS_STORED, PRIVATE_ATTRIBUTES = -1024, 12, 130


def header(rows: int, columns: int) -> Dataset:
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.SOPClassUID, data.Modality = uid.CTImageStorage, "CT"
    data.ImageType = ["ORIGINAL", "PRIMARY", "AXIAL"]
    data.StudyInstanceUID, data.SeriesInstanceUID = uid.generate_uid(), uid.generate_uid()
    data.SeriesNumber, data.StudyDate, data.StudyTime = 2, "20000101", "120000"
    data.ImageOrientationPatient, data.PixelSpacing = [1, 0, 0, 0, 1, 0], [0.75, 0.75]
    data.Rows, data.Columns, data.SliceThickness = rows, columns, 1
    data.SamplesPerPixel, data.PhotometricInterpretation = 1, "MONOCHROME2"
    data.BitsAllocated, data.BitsStored, data.HighBit = 16, BITS_STORED, BITS_STORED - 1
    data.PixelRepresentation, data.RescaleSlope, data.RescaleIntercept = 0, 1, INTERCEPT
    block = data.private_block(0x0033, "BENCHMARK", create=True)
    for element in range(PRIVATE_ATTRIBUTES):
        block.add_new(element, "DS", f"{element * 1.25}")
    return data


def set_pixels(data: Dataset, pixels: Array, is_compressed: bool) -> None:
    if is_compressed:
        stream = io.BytesIO()
        Image.fromarray(pixels).save(stream, "JPEG2000", no_jp2=True)
        data.add_new("PixelData", "OB", encapsulate([stream.getvalue()]))
        data["PixelData"].is_undefined_length = True
    else:
        data.add_new("PixelData", "OW", pixels.tobytes())
    syntax = uid.JPEG2000Lossless if is_compressed else uid.ExplicitVRLittleEndian
    data.file_meta.TransferSyntaxUID = syntax


def stored(hounsfield: Array) -> Array:
    return numpy.clip(numpy.rint(hounsfield) - INTERCEPT, 0, 2**BITS_STORED - 1).astype("uint16")


def write_series(folder: Path, samples: Array, is_compressed: bool) -> None:
    folder.mkdir()
    data = header(*samples.shape[1:])
    for k, pixels in enumerate(samples):
        data.SOPInstanceUID, data.InstanceNumber = uid.generate_uid(), k + 1
        data.ImagePositionPatient = [-190, -190, k]
        set_pixels(data, pixels, is_compressed)
        data.save_as(folder / f"IM{k:04}", enforce_file_format=True)
