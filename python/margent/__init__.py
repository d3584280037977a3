"""Check, repair and fit marginal tables, with proofs."""

from margent._job import Settings
from margent._native import lib as _lib
from margent.errors import FileError, InconsistentError, InputError, LimitError, MargentError, UndecidedError
from margent.inference import Inference, infer
from margent.model import Model
from margent.result import Result
from margent.sources import Table
from margent.tasks import Tables, bounds, check, fit, populate, read, repair, support, tabulate

__version__: str = _lib.margent_version().decode()
__all__ = [
    "FileError",
    "InconsistentError",
    "Inference",
    "InputError",
    "LimitError",
    "MargentError",
    "Model",
    "Result",
    "Settings",
    "Table",
    "Tables",
    "UndecidedError",
    "bounds",
    "check",
    "fit",
    "infer",
    "populate",
    "read",
    "repair",
    "support",
    "tabulate",
]
