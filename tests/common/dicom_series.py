"""Writes made-up DICOM series. Arrays are indexed [i, j, k], and affines are RAS, as in nibabel."""

import copy
import io
import tempfile
from pathlib import Path

import numpy as np
import pydicom
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.encaps import encapsulate, generate_frames
from pydicom.pixels.encoders import RLELosslessEncoder

AXIAL = np.array([[-0.75, 0, 0, 20], [0, -0.5, 0, 30], [0, 0, 2.5, -40], [0, 0, 0, 1]])
CORONAL = np.array([[-0.75, 0, 0, 20], [0, 0, -2.5, 30], [0, -0.5, 0, -40], [0, 0, 0, 1]])
CLASSES = {
    "CT": (uid.CTImageStorage, uid.EnhancedCTImageStorage),
    "MR": (uid.MRImageStorage, uid.EnhancedMRImageStorage),
    "PT": (uid.PositronEmissionTomographyImageStorage, uid.EnhancedPETImageStorage),
}
SYNTAXES = {
    "explicit": uid.ExplicitVRLittleEndian,
    "implicit": uid.ImplicitVRLittleEndian,
    "big-endian": uid.ExplicitVRBigEndian,
    "deflated": uid.DeflatedExplicitVRLittleEndian,
    "RLE": uid.RLELossless,
    "JPEG": uid.JPEGLosslessSV1,
    "JPEG-LS": uid.JPEGLSLossless,
    "JPEG 2000": uid.JPEG2000Lossless,
}
COMPRESSED = [name for name, syntax in SYNTAXES.items() if syntax.is_compressed]
FUNCTIONAL_GROUPS = {
    "PlanePositionSequence": ["ImagePositionPatient"],
    "PlaneOrientationSequence": ["ImageOrientationPatient"],
    "PixelMeasuresSequence": ["PixelSpacing", "SliceThickness"],
    "PixelValueTransformationSequence": ["RescaleSlope", "RescaleIntercept"],
    "FrameContentSequence": ["TemporalPositionIndex"],
    "MREchoSequence": ["EffectiveEchoTime"],
    "MRImageFrameTypeSequence": ["ComplexImageComponent"],
}


def scan(shape=(13, 10, 5), dtype="int16", seed=0):
    """Noise of 12 bits, or of 8, with negative values if the type has them."""
    limits = np.iinfo(dtype)
    least, greatest = max(limits.min, -2048), min(limits.max, 2047 if limits.min else 4095)
    return np.random.default_rng(seed).integers(least, greatest, shape, dtype, endpoint=True)


def decimals(numbers):
    return [f"{number:.9g}" for number in numbers]


def item(**attributes):
    return change([Dataset()], **attributes)[0]


def change(images, **attributes):
    """Sets attributes in each image, and removes those that are given as None."""
    for image in images:
        for keyword, value in attributes.items():
            if value is None:
                image.pop(keyword, None)
            else:
                setattr(image, keyword, value)
    return images


def make_series(voxels, affine=AXIAL, number=1, modality="CT", first=1, **attributes):
    """Gives an image for each slice, volume after volume, with instance numbers from `first`."""
    lps = np.diag([-1, -1, 1, 1]) @ affine
    spacing = np.linalg.norm(lps[:3, :3], axis=0)
    voxels = voxels.reshape((*voxels.shape, 1, 1)[:4])
    bits = 8 * voxels.itemsize
    images = [
        item(
            SOPClassUID=CLASSES[modality][0],
            SOPInstanceUID=f"2.25.1.{number}.{instance}",
            StudyInstanceUID="2.25.1",
            SeriesInstanceUID=f"2.25.1.{number}",
            Modality=modality,
            ImageType=["ORIGINAL", "PRIMARY", "AXIAL"],
            SeriesNumber=number,
            InstanceNumber=instance,
            ImagePositionPatient=decimals(lps[:3] @ [0, 0, k, 1]),
            ImageOrientationPatient=decimals((lps[:3, :2] / spacing[:2]).T.ravel()),
            PixelSpacing=decimals(spacing[1::-1]),
            SliceThickness=7,
            Rows=voxels.shape[1],
            Columns=voxels.shape[0],
            SamplesPerPixel=1,
            PhotometricInterpretation="MONOCHROME2",
            BitsAllocated=bits,
            BitsStored=bits,
            HighBit=bits - 1,
            PixelRepresentation=int(voxels.dtype.kind == "i"),
            PixelData=voxels[:, :, k, volume].tobytes("F"),
        )
        for instance, (volume, k) in enumerate(np.ndindex(voxels.shape[:1:-1]), first)
    ]
    return change(images, **attributes)


def make_enhanced(images):
    """Gives one multi-frame image. A functional group is shared if all frames agree on it."""
    whole = copy.deepcopy(images[0])
    shared, frames = Dataset(), [Dataset() for _ in images]
    for group, keywords in FUNCTIONAL_GROUPS.items():
        items = [item(**{keyword: image.get(keyword) for keyword in keywords}) for image in images]
        change([whole], **dict.fromkeys(keywords))
        if any(each != items[0] for each in items):
            for frame, each in zip(frames, items, strict=True):
                setattr(frame, group, [each])
        elif items[0]:
            setattr(shared, group, items[:1])
    whole.SOPClassUID = CLASSES[whole.Modality][1]
    whole.NumberOfFrames = len(images)
    whole.SharedFunctionalGroupsSequence = [shared]
    whole.PerFrameFunctionalGroupsSequence = frames
    whole.PixelData = b"".join(image.PixelData for image in images)
    return whole


def lossless_jpeg(rows):
    import SimpleITK as sitk

    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/frame.dcm"
        sitk.WriteImage(sitk.GetImageFromArray(rows), path, True, compressor="JPEG")
        return next(generate_frames(pydicom.dcmread(path).PixelData, number_of_frames=1))


def pillow_stream(rows, kind, **options):
    from PIL import Image

    stream = io.BytesIO()
    Image.fromarray(rows).save(stream, kind, **options)
    return stream.getvalue()


def compress(rows, syntax):
    """Compresses a frame of unsigned samples, indexed [j, i]."""
    if syntax == "JPEG":
        return lossless_jpeg(rows)
    if syntax == "JPEG 2000":
        return pillow_stream(rows, "JPEG2000", no_jp2=True)
    bits = 8 * rows.itemsize
    if syntax == "JPEG-LS":
        import jpeg_ls

        return bytes(jpeg_ls.encode_buffer(rows.tobytes(), *rows.shape, 1, bits))
    return RLELosslessEncoder.encode(
        rows.tobytes(),
        encoding_plugin="pydicom",
        rows=rows.shape[0],
        columns=rows.shape[1],
        number_of_frames=1,
        samples_per_pixel=1,
        bits_allocated=bits,
        bits_stored=bits,
        pixel_representation=0,
        photometric_interpretation="MONOCHROME2",
    )


def frames_of(image):
    samples = np.frombuffer(image.PixelData, f"u{image.BitsAllocated // 8}")
    return samples.reshape(-1, image.Rows, image.Columns)


def encode(image, syntax="explicit", streams=None, **fragmenting):
    """Gives the bytes of a file. `streams` take the place of its compressed frames."""
    image = copy.deepcopy(image)
    image.file_meta = FileMetaDataset()
    image.file_meta.TransferSyntaxUID = SYNTAXES.get(syntax, syntax)
    if streams or syntax in COMPRESSED:
        streams = streams or [compress(rows, syntax) for rows in frames_of(image)]
        image.add_new("PixelData", "OB", encapsulate(streams, **fragmenting))
    elif syntax == "big-endian":
        image.PixelData = frames_of(image).byteswap().tobytes()
    content = io.BytesIO()
    pydicom.dcmwrite(content, image, enforce_file_format=True)
    return content.getvalue()


def write_images(folder, images, syntax="explicit", names=None, **fragmenting):
    """Gives the paths. Files are named for their series and their place in the list."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    names = names or [f"{each.get('SeriesNumber')}-{at}.dcm" for at, each in enumerate(images)]
    paths = [Path(folder, name) for name in names]
    for path, image in zip(paths, images, strict=True):
        path.write_bytes(encode(image, syntax, **fragmenting))
    return paths


def write_series(folder, voxels, affine=AXIAL, syntax="explicit", **attributes):
    return write_images(folder, make_series(voxels, affine, **attributes), syntax)
