"""What each view of an explanation or a summary says, as plain text with plain quotation marks."""

from bs4 import BeautifulSoup
from matplotlib.figure import Figure
from matplotlib.text import Text


def views(result, figures=True):
    """The terminal, the page, the notebook, and then the whole figure and its main panel."""
    texts = [str(result), *(_page(html) for html in (result.to_html(), result._repr_html_()))]
    if figures:
        texts += [_figure(result.plot()), _figure(result.plot(Figure().subplots()))]
    marks = str.maketrans({"“": '"', "”": '"', "\u200e": None, "\u2212": "-"})
    return [" ".join(text.translate(marks).split()) for text in texts]


def _page(html):
    page = BeautifulSoup(html, "html.parser")
    for style in page("style"):
        style.decompose()
    return page.get_text()


def _figure(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text))
