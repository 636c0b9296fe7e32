"""A job of command.py as a user of SimpleITK would write it: JOB INPUT OUTPUT I,J,K LOWER UPPER."""

import sys

import SimpleITK as itk

job, source, output, point, *bounds = sys.argv[1:]
lower, upper = map(float, bounds)
smoothing, segmenting = job.split(", ")

image = itk.ReadImage(source)
if smoothing == "gaussian":
    image = itk.SmoothingRecursiveGaussian(image, image.GetSpacing())
else:
    image = itk.Median(image, (1, 1, 1))
if segmenting == "grow":
    mask = itk.ConnectedThreshold(image, [tuple(map(int, point.split(",")))], lower, upper)
else:
    mask = itk.BinaryThreshold(image, lower, upper)
itk.WriteImage(mask, output)
