"""`tabwash open`: the report as a local page on which findings are decided."""

from tabwash.workbench.server import Workbench

__all__ = ["Workbench"]
