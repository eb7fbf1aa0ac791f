"""A matplotlib figure as markup that goes inside a page."""

import io
import re
import warnings
from typing import Any
from urllib.parse import unquote

from markupsafe import Markup, escape
from matplotlib import rc_context
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from delibtui.output.figures import INK, RULE, TIP, styled

NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


def inline_svg(figure: Figure, name: str) -> Markup:
    """Its ids come from `name`, which no other figure of the page may have.

    matplotlib escapes all text, so the patterns here can match only its own tags.
    """
    file = io.StringIO()
    for background in (figure.patch, *(axes.patch for axes in figure.axes)):
        background.set(facecolor="none", edgecolor="none")
    with styled(), rc_context({"svg.hashsalt": name}), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of missing glyphs, which the browser has
        canvas: Any = FigureCanvasSVG(figure)
        canvas.print_svg(file, metadata=NO_METADATA)  # savefig would draw it twice
    svg = re.sub(r'(?s).*?<svg [^>]*(viewBox="[^"]*")[^>]*>', r"<svg \1>", file.getvalue(), count=1)
    svg = re.sub(f'<g id="{TIP}([^"]*)">', _with_title, svg)
    svg = re.sub('<g id="[^"]*"', "<g", svg)
    return Markup(re.sub("<[^>]*>", _in_page_colours, svg))


def _with_title(group: re.Match[str]) -> str:
    return f"<g><title>{escape(unquote(group[1]))}</title>"


def _in_page_colours(tag: re.Match[str]) -> str:
    return tag[0].replace(INK, "var(--ink)").replace(RULE, "var(--rule)")
