"""Sixteen float32 values as one Numba value, so that a kernel serves sixteen queries per instruction.

These are LLVM's portable vectors: it maps them to whatever registers the processor has.
Importing this module imports Numba.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from tabwash.numerics.neighbours.order import LEAF

_FLOATS = ir.VectorType(ir.FloatType(), LEAF)
_FLAGS = ir.VectorType(ir.IntType(1), LEAF)


class _Vector(types.Type):
    pass


LANES, MASK = _Vector("tabwash_lanes"), _Vector("tabwash_mask")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _FLOATS if kind == LANES else _FLAGS)


def _define(function: Callable[..., Any], signature: Any, emit: Callable[..., Any]) -> None:
    """Give an operator its meaning on vectors. Unlike `overload`, this compiles nothing of its own."""
    infer_global(function)(type("OnVectors", (ConcreteTemplate,), {"cases": [signature]}))
    lower_builtin(function, *signature.args)(_emitter(emit))


def _emitter(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda _, builder, __, args: emit(builder, *args)


def _call(name: str) -> Callable[..., Any]:
    """Emits a call of one of LLVM's functions on vectors."""

    def emit(builder: Any, *values: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(values))
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LEAF}f32"), values)

    return emit


def _choice(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(LEAF)), ir.IntType(64))


def _line(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """The address of line args[1] of the C-ordered array args[0], whose last axis has LEAF values."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _FLOATS.as_pointer()), [args[1]])


_define(operator.add, LANES(LANES, LANES), ir.IRBuilder.fadd)
_define(operator.sub, LANES(LANES, LANES), ir.IRBuilder.fsub)
_define(operator.mul, LANES(LANES, LANES), ir.IRBuilder.fmul)
_define(operator.truediv, LANES(LANES, LANES), ir.IRBuilder.fdiv)
_define(operator.le, MASK(LANES, LANES), lambda builder, a, b: builder.fcmp_ordered("<=", a, b))
_define(operator.eq, MASK(LANES, LANES), lambda builder, a, b: builder.fcmp_ordered("==", a, b))
_define(abs, LANES(LANES), _call("fabs"))


@intrinsic
def load(_: Any, array: Any, line: Any) -> Any:
    """array[line], for an array of shape (..., LEAF)."""
    return LANES(array, types.intp), lambda *site: site[1].load(_line(*site), align=4)


@intrinsic
def store(_: Any, array: Any, line: Any, value: Any) -> Any:
    """array[line] = value."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _line(context, builder, signature, args), align=4)

    return types.void(array, types.intp, LANES), emit


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(builder: Any, number: Any) -> Any:
        first = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LEAF)(None))

    return LANES(types.float32), _emitter(emit)


@intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """As `numpy.where`."""
    return LANES(MASK, LANES, LANES), _emitter(ir.IRBuilder.select)


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """The mask as an integer, lane 0 lowest: zero if no lane is set."""
    return types.int64(MASK), _emitter(_bits)


@intrinsic
def lesser(_: Any, first: Any, second: Any) -> Any:
    """The minimum; the second where either is NaN."""
    return LANES(LANES, LANES), _emitter(_choice("<"))


@intrinsic
def greater(_: Any, first: Any, second: Any) -> Any:
    """The maximum; the second where either is NaN."""
    return LANES(LANES, LANES), _emitter(_choice(">"))


@intrinsic
def multiply_add(_: Any, first: Any, second: Any, addend: Any) -> Any:
    return LANES(LANES, LANES, LANES), _emitter(_call("fmuladd"))


@intrinsic
def rank(_: Any, value: Any) -> Any:
    """An integer that orders vectors without negative lanes by their sums."""

    def emit(builder: Any, vector: Any) -> Any:
        for half in (LEAF >> step for step in range(1, LEAF.bit_length())):
            moved = ir.VectorType(ir.IntType(32), LEAF)([(lane + half) % LEAF for lane in range(LEAF)])
            vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, moved))
        total = builder.extract_element(vector, ir.IntType(32)(0))
        return builder.zext(builder.bitcast(total, ir.IntType(32)), ir.IntType(64))

    return types.int64(LANES), _emitter(emit)


@intrinsic
def lowest(_: Any, lanes: Any) -> Any:
    """The first lane that is set in the result of `bits`."""
    return types.int64(types.int64), _emitter(lambda builder, word: builder.cttz(word, cgutils.true_bit))
