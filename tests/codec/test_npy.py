"""NumPy's arrays, against NumPy."""

import numpy
from codec.arrays import ArrayTest, npy, random


class Arrays(ArrayTest):
    def test_every_type_in_either_byte_order(self):
        for dtype in ("u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"):
            for order in "<>":
                with self.subTest(order + dtype):
                    array = random(dtype, 5, 7).astype(order + dtype)
                    self.assert_same(self.read(npy(array), warning=None), array)
        self.assertEqual(self.read(npy(numpy.array([[True, False]]))).tolist(), [[255, 0]])

    def test_special_floats(self):
        for dtype in ("f2", "f4", "f8"):
            array = numpy.array([[numpy.nan, 6e-8, -65504]], dtype)
            self.assert_same(self.read(npy(array)), array)

    def test_every_order_of_axes(self):
        for channels in (2, 3, 4):
            array = random("u2", 5, 7, channels)
            forms = [array, numpy.asfortranarray(array), array[None]]
            forms += [array.transpose(2, 0, 1).copy()] if channels > 2 else []
            for form in forms:
                for piped in (False, True):
                    self.assert_same(self.read(npy(form), piped=piped), array)

    def test_the_bytes_are_numpys(self):
        for array in (random("u1", 5, 7), random("f4", 5, 7, 3)):
            self.assertEqual(self.convert(npy(array), "npy"), npy(array))

    def test_depth_float_makes_white_one(self):
        found = self.read(npy(numpy.array([[0, 51, 255]], "u1")), "--depth", "float")
        self.assert_same(found, numpy.array([[0, 0.2, 1]]), 1e-7)

    def test_further_pictures_need_consent(self):
        stack = random("u1", 6, 5, 7)
        for file in (npy(stack), npy(numpy.asfortranarray(stack)), npy(stack[0]) + npy(stack[1])):
            self.assert_refused(file, "--first-frame")
            self.assert_same(self.read(file, "--first-frame"), stack[0])

    def test_what_is_no_picture(self):
        self.assert_refused(npy(numpy.zeros(9)), "shape should be")
        self.assert_refused(npy(numpy.zeros((0, 9))), "empty")
        for dtype in ("c8", "U3", "i2,i2", "O"):
            self.assert_refused(npy(numpy.zeros((2, 2), dtype)), "no picture")
        self.assert_refused(npy(random("u1", 5, 7))[:-1], "cut short")
        huge = npy(random("u1", 5, 7)).replace(b"(5, 7), }" + b" " * 8, b"(60000, 60000), }")
        self.assert_refused(huge, "--max-pixels")
