"""Machine instructions that numba does not offer, for use inside kernels.

The processor cannot predict where a loop over a word's bytes will end, and each wrong guess costs
more than the rest of the word's work. These read and write many bytes at once, with no branch.
They reach up to LANES bytes past `at`, so buffers are padded; NUMBA_BOUNDSCHECK checks them too.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as typed_intrinsic

from eurosent_core.kernels.arrays import Bytes, inlined

# Callers do not pass an intrinsic's first argument, which its type stubs overlook.
intrinsic: Callable[[Callable[..., Any]], Callable[..., int]] = typed_intrinsic

LANES = 64
PADDING = 2 * LANES  # lets kernels look ahead without a bounds check
_BYTE, _INT, _WORD = map(ir.IntType, (8, 32, 64))
_VECTOR = ir.VectorType(_BYTE, LANES)


def _pointer(
    context: Any, builder: Any, signature: Any, arguments: Any, kind: Any, place: int = 0
) -> Any:
    """A pointer into the array at `place` among the arguments, at the index that follows it."""
    array = context.make_array(signature.args[place])(context, builder, arguments[place])
    at = arguments[place + 1]
    if context.enable_boundscheck:
        last = builder.add(at, _WORD(context.get_abi_sizeof(kind) - 1))
        for index in (at, last):
            cgutils.do_boundscheck(context, builder, index, array.nitems, axis=0)
    return builder.bitcast(builder.gep(array.data, [at]), kind.as_pointer())


@intrinsic
def load8(_: Any, array: Any, at: Any) -> Any:
    """Eight bytes as one little-endian integer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments, _WORD), align=1)

    return types.int64(array, types.int64), generate


@intrinsic
def store8(_: Any, array: Any, at: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(
            arguments[2], _pointer(context, builder, signature, arguments, _WORD), align=1
        )
        return context.get_dummy_value()

    return types.none(array, types.int64, types.int64), generate


def _repeated(builder: Any, byte: Any) -> Any:
    lanes = ir.Constant(ir.VectorType(_INT, LANES), None)
    first = builder.insert_element(ir.Constant(_VECTOR, None), byte, _INT(0))
    return builder.shuffle_vector(first, first, lanes)


def _between(builder: Any, data: Any, low: Any, high: Any) -> Any:
    above = builder.sub(data, _repeated(builder, low))
    return builder.icmp_unsigned("<=", above, _repeated(builder, builder.sub(high, low)))


@intrinsic
def bytes_between(_: Any, array: Any, at: Any, low: Any, high: Any) -> Any:
    """Bit i is set if low <= array[at + i] <= high, for i below LANES."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = builder.load(_pointer(context, builder, signature, arguments, _VECTOR), align=1)
        return builder.bitcast(_between(builder, data, *arguments[2:]), _WORD)

    return types.int64(array, types.int64, types.uint8, types.uint8), generate


@intrinsic
def copy_lowered(_: Any, array: Any, at: Any, out: Any, to: Any) -> Any:
    """Copy LANES bytes, with A to Z in lower case."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = builder.load(_pointer(context, builder, signature, arguments, _VECTOR), align=1)
        is_capital = _between(builder, data, _BYTE(ord("A")), _BYTE(ord("Z")))
        lowered = builder.select(is_capital, builder.or_(data, _repeated(builder, _BYTE(32))), data)
        builder.store(
            lowered, _pointer(context, builder, signature, arguments, _VECTOR, 2), align=1
        )
        return context.get_dummy_value()

    return types.none(array, types.int64, out, types.int64), generate


@intrinsic
def pick(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """A choice that the compiler will not turn into a branch."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        choice = builder.select(*arguments)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return types.int64(types.boolean, types.int64, types.int64), generate


@intrinsic
def trailing_zeros(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))  # 0 has as many zeros as bits

    return types.int64(types.int64), generate


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to bring array[at] into the cache, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _pointer(context, builder, signature, arguments, _BYTE)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, _INT, _INT, _INT])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(function, [pointer, _INT(0), _INT(3), _INT(1)])  # to read, to keep, data
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


@inlined
def next_marked(marks: Bytes, at: int, end: int) -> int:
    """The first place from `at` whose byte is not zero; `end` or beyond if there is none."""
    while at < end:
        run = trailing_zeros(bytes_between(marks, at, 1, 255))
        at += run
        if run < LANES:
            break
    return at
