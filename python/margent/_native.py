"""The C API, as ctypes sees it. A call through ctypes releases the GIL."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p
from importlib.resources import files
from typing import Any

# Each enum's words, in the order of its values.
TASKS = ("check", "repair", "fit", "support", "populate", "bounds")
INFERENCES = ("auto", "enumerate", "junction-tree", "branch-and-cut")
ROLES = ("tables", "prior", "allowed", "forbidden", "records", "correlations", "persons", "areas", "controls")
UNITS = ("count", "p", "percent")
PARTS = (
    "joint",
    "support",
    "population",
    "weights",
    "bounds",
    "zones",
    "balanced",
    "balance",
    "members",
    "households",
    "persons",
    "parameters",
)
DOCUMENTS = ("summary", "report", "page")
FORMATS = ("json", "uai")
QUESTIONS = ("pr", "mar", "map")
ALGORITHMS = ("exact", "mf", "bethe", "trw", "level", "buckets")
ROOTS = {"none": -1, "maxw": -2, "maxtw": -3, "auto": -4}
MOST_CROSSED = 64
SPELL_PYTHON = 1

Texts = POINTER(c_char_p)
Ints = POINTER(c_int)
Doubles = POINTER(c_double)
Progress = ctypes.CFUNCTYPE(c_bool, c_void_p, c_void_p)


class Column(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("numbers", c_void_p),
        ("codes", c_void_p),
        ("levels", Texts),
        ("level_count", c_size_t),
        ("stride", c_size_t),
    )


class Array(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("arity", c_int),
        ("variables", Texts),
        ("state_counts", Ints),
        ("states", Texts),
        ("values", c_void_p),
        ("sigma", c_void_p),
        ("unit", c_int),
    )


class Options(ctypes.Structure):
    _fields_ = (
        ("method", c_int),
        ("inference", c_int),
        ("norm", c_int),
        ("ties", c_int),
        ("tolerance", c_double),
        ("repair", c_bool),
        ("seed", c_uint64),
        ("weight_low", c_double),
        ("weight_high", c_double),
        ("over", Ints),
        ("over_count", c_int),
        ("whole", c_bool),
        ("distance", c_int),
        ("weight_min", c_double),
        ("weight_max", c_double),
        ("smooth", c_bool),
        ("smoothing", c_double),
    )


class Query(ctypes.Structure):
    _fields_ = (("over", c_char_p), ("given", c_char_p), ("approximate", c_bool), ("seed", c_uint64))


class InferOptions(ctypes.Structure):
    _fields_ = (
        ("question", c_int),
        ("algorithm", c_int),
        ("inference", c_int),
        ("level", c_int),
        ("root", c_int),
        ("evidence", Ints),
        ("tolerance", c_double),
        ("iterations", c_int),
        ("starts", c_int),
        ("seed", c_uint64),
        ("size", c_uint64),
    )


class Answer(ctypes.Structure):
    _fields_ = (
        ("question", c_int),
        ("impossible", c_bool),
        ("exact", c_bool),
        ("finished", c_bool),
        ("iterations", c_int),
        ("root", c_int),
        ("balance", c_int * 4),
        ("ln_z", c_double),
        ("ln_map", c_double),
        ("lower_bound", c_double),
        ("upper_bound", c_double),
        ("marginals", Doubles),
        ("factor_marginals", Doubles),
        ("assignment", Ints),
    )


_ANY = c_void_p  # a handle, or the address of a struct or of a place for a result

# These take a context first, and return an error code.
_FALLIBLE: dict[str, tuple[Any, ...]] = {
    "input_new": (_ANY,),
    "input_add": (_ANY, c_int, c_char_p),
    "input_add_frame_text": (_ANY, c_int, c_char_p, c_char_p, c_size_t),
    "input_add_table": (_ANY, _ANY),
    "input_add_seed": (_ANY, _ANY, c_bool),
    "input_add_ranges": (_ANY, _ANY, _ANY),
    "input_set": (_ANY, c_char_p, c_char_p),
    "set": (_ANY, _ANY, c_char_p, c_char_p),
    "input_read": (_ANY, _ANY),
    "tabulate": (_ANY, Texts, c_int, c_int, _ANY),
    "problem_find_scope": (_ANY, c_char_p, Ints, _ANY),
    "problem_table": (_ANY, c_int, _ANY),
    "batch_open": (_ANY, c_int, _ANY, _ANY, _ANY),
    "batch_pack": (_ANY, c_size_t, c_size_t, _ANY, _ANY),
    "batch_solve": (c_char_p, c_size_t, _ANY, _ANY),
    "batch_take": (_ANY, c_char_p, c_size_t),
    "solve": (_ANY, c_int, _ANY, _ANY),
    "result_frame": (_ANY, c_int, _ANY),
    "result_table": (_ANY, c_int, _ANY),
    "result_certificate": (_ANY, c_int, _ANY),
    "result_text": (_ANY, c_int, _ANY),
    "result_write": (_ANY, c_char_p),
    "result_model": (_ANY, _ANY),
    "model_read": (c_char_p, _ANY),
    "model_parse": (c_char_p, c_char_p, c_size_t, _ANY),
    "model_text": (_ANY, c_int, _ANY),
    "model_factor": (_ANY, c_int, _ANY),
    "model_query": (_ANY, _ANY, _ANY),
    "sampler_new": (_ANY, _ANY, _ANY),
    "sampler_draw": (_ANY, c_size_t, _ANY),
    "evidence_read": (_ANY, c_char_p, Ints),
    "infer": (_ANY, _ANY, _ANY),
}

# The result's type, and then the arguments'.
_PLAIN: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "context_new": (_ANY,),
    "context_message": (c_char_p, _ANY),
    "context_set_spelling": (None, _ANY, c_int),
    "context_set_threads": (None, _ANY, c_int),
    "context_set_time_limit": (None, _ANY, c_double),
    "context_set_memory_limit": (None, _ANY, c_size_t),
    "context_set_progress": (None, _ANY, Progress, _ANY),
    "options_default": (Options,),
    "infer_options_default": (InferOptions,),
    "frame_row_count": (c_size_t, _ANY),
    "frame_column_count": (c_int, _ANY),
    "frame_column": (POINTER(Column), _ANY, c_int),
    "problem_table_count": (c_int, _ANY),
    "problem_table_name": (c_char_p, _ANY, c_int),
    "problem_note_count": (c_int, _ANY),
    "problem_note": (c_char_p, _ANY, c_int),
    "problem_zone_count": (c_size_t, _ANY),
    "problem_zone_label": (c_char_p, _ANY, c_size_t),
    "label_find": (c_int, Texts, c_int, c_char_p),
    "status_name": (c_char_p, c_int),
    "result_status": (c_int, _ANY),
    "result_figure": (c_double, _ANY, c_char_p),
    "result_conflict": (Ints, _ANY, _ANY),
    "result_zone": (_ANY, _ANY, c_size_t),
    "model_variable_count": (c_int, _ANY),
    "model_variable_name": (c_char_p, _ANY, c_int),
    "model_state_count": (c_int, _ANY, c_int),
    "model_state_name": (c_char_p, _ANY, c_int, c_int),
    "model_factor_count": (c_int, _ANY),
    **{
        f"{kind}_free": (None, _ANY)
        for kind in ("context", "input", "problem", "result", "frame", "text", "model", "sampler", "answer")
    },
}


def _load() -> ctypes.CDLL:
    library = ctypes.CDLL(str(files(__package__) / "libmargent.so"))
    signatures = _PLAIN | {name: (c_int, _ANY, *arguments) for name, arguments in _FALLIBLE.items()}
    for name, (result, *arguments) in signatures.items():
        function = getattr(library, f"margent_{name}")
        function.restype, function.argtypes = result, arguments
    return library


lib = _load()
