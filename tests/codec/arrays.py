"""Pixels as NumPy arrays, which can hold every depth."""

import io

import numpy
from codec.converting import ANY, ConvertingTest


def random(dtype, *shape):
    generator = numpy.random.default_rng(1)
    if numpy.dtype(dtype).kind == "f":
        return generator.normal(0, 100, shape).astype(dtype)
    limits = numpy.iinfo(dtype)
    return generator.integers(limits.min, limits.max, shape, endpoint=True, dtype=dtype)


def npy(array):
    file = io.BytesIO()
    numpy.save(file, array)
    return file.getvalue()


class ArrayTest(ConvertingTest):
    def read(self, file, *words, warning=ANY, piped=False):
        result = self.convert(file, "npy", "--keep-nan", *words, warning=warning, piped=piped)
        return numpy.load(io.BytesIO(result))

    def assert_same(self, found, expected, tolerance=0):
        """Any type but these two is expected as floats."""
        native = expected.dtype.newbyteorder("=")
        dtype = native if native in ("u1", "u2") else numpy.dtype("f4")
        self.assertEqual((found.dtype, found.shape), (dtype, expected.shape))
        numpy.testing.assert_allclose(found, expected.astype(dtype).astype(float), 0, tolerance)

    def assert_valid(self, file):
        """From a pipe, ExifTool would take every offset for invalid."""
        path = self.folder / "checked"
        path.write_bytes(file)
        self.assertEqual(self.tool("exiftool", "-a", "-s3", "-validate", "-warning", path), b"OK\n")
