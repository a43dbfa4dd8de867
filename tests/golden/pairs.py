"""What the tests of --check share."""

from cli.support import CommandTest, save


def raised(image, *changes):
    """A copy with the green of each (x, y, levels) raised."""
    image = image.copy()
    for x, y, levels in changes:
        red, green, blue = image.getpixel((x, y))
        image.putpixel((x, y), (red, green + levels, blue))
    return image


def save_pair(name, golden, actual):
    save(f"golden/{name}", golden)
    save(f"in/{name}", actual)


class PairTest(CommandTest):
    def check_folder(self, *options, status=0):
        return self.gfilter("-r", "--check", "golden", "in", *options, status=status)
