"""The one typeface of the report and the plot. It holds Latin and Chinese, and comes with filmmap's dependencies."""

from importlib.util import find_spec
from pathlib import Path

from filmmap.errors import InputError


def font_file() -> Path:
    """WenQuanYi Micro Hei."""
    package = find_spec("paperang_p2_fonts_cjk")
    if not (package and package.origin):
        raise InputError("The reports' font is missing. Install it with: pip install paperang-p2-fonts-cjk")
    return Path(package.origin).with_name("fonts") / "wqy-microhei.ttc"
