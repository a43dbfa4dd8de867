"""The rank filters as the command offers them. test_rank.c holds their pixels to the reference."""

from cli.support import CommandTest, load, noise, save
from PIL import Image, ImageFilter


class RankFilters(CommandTest):
    def test_pillow_agrees(self):
        picture = noise(40, 30)
        save("in.png", picture)
        for spec, peer in (
            ("median", ImageFilter.MedianFilter(3)),
            ("median:size=11", ImageFilter.MedianFilter(11)),
            ("erode:7", ImageFilter.MinFilter(7)),
            ("dilate:shape=square,size=5", ImageFilter.MaxFilter(5)),
        ):
            with self.subTest(spec):
                self.gfilter("-k", spec, "in.png", "out.png")
                self.assert_pixels("out.png", picture.filter(peer))

    def test_sizes_past_the_limits_are_refused(self):
        save("in.png")
        for spec, saying in (
            ("median:4", "must be odd.*try 3 or 5"),
            ("median:257", "from 1 to 255"),
            ("median:0", "from 1 to 255"),
            ("median:3.5", "whole number"),
            ("despeckle:20,6", "must be odd"),
            ("despeckle:-1", "threshold must be from 0"),
            ("open:4003", "from 1 to 4001"),
            ("close:2", "must be odd"),
            ("tophat:257,disc", "255 for a disc"),
            ("erode:3,star", "square.*disc"),
        ):
            with self.subTest(spec):
                self.refused("-k", spec, "in.png", "out.png", saying=saying)

    def test_explanations(self):
        for spec, saying in (
            ("despeckle:12,5", "middle value in a square of size 5.* more than 12 levels"),
            ("close:9,disc", "the greatest and then the least value in a disc of size 9"),
            ("dilate", "alpha: ranked like the colour"),
            ("tophat", "alpha: left alone"),
        ):
            self.assertRegex(self.gfilter("-k", spec, "--explain").stdout.decode(), saying)

    def test_a_hot_pixel_no_longer_hides_a_spot(self):
        picture = Image.new("L", (30, 20), 10)
        picture.paste(90, (18, 8, 23, 13))
        picture.putpixel((4, 4), 255)
        save("in.png", picture)
        self.gfilter("-k", "despeckle", "in.png", "out.png")
        cleaned = load("out.png")
        self.assertEqual((cleaned.getpixel((4, 4)), cleaned.getpixel((20, 10))), (10, 90))
