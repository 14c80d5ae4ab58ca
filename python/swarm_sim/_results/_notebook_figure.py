"""It imports matplotlib, so only `plot()` imports it."""

import io

from matplotlib.figure import Figure


class NotebookFigure(Figure):
    """A figure that pyplot does not know: it needs no display, and is freed as any object is.

    A notebook shows it once, as a cell's value, whether or not pyplot has ever been used there.
    """

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()
