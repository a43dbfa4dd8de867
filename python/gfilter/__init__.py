"""Image filters with the same pixels on every GPU and CPU.

    sharp = gfilter.apply(gfilter.read("in.jpg"), "unsharp:1.5")

Images are arrays of (height, width) or (height, width, channels), where the channels are grey, grey
and alpha, RGB or RGBA. `gfilter --list-filters` names the filters.
"""

from gfilter._chains import Filter
from gfilter._comparison import Difference, Region, compare
from gfilter._files import read, write
from gfilter._filtering import apply, filter_file
from gfilter._measuring import Statistics, stats, top
from gfilter._native import GfilterWarning
from gfilter._native import version as __version__

__all__ = [
    "Difference",
    "Filter",
    "GfilterWarning",
    "Region",
    "Statistics",
    "__version__",
    "apply",
    "compare",
    "filter_file",
    "read",
    "stats",
    "top",
    "write",
]
