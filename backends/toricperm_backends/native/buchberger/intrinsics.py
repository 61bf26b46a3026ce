"""What the kernels need and numba does not spell: wide bit vectors, bit scans, prefetching and a spin lock.

All of it is portable LLVM, which picks the vector instructions of the machine at hand.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

BLOCK_WORDS = 8
BLOCK = 64 * BLOCK_WORDS

# Kernels widen narrow and unsigned entries, since numba turns a mix of signed and unsigned into floats.
as_int = cast(Callable[[Any], int], np.int64)

_WORD = ir.IntType(64)
_LANES = ir.VectorType(_WORD, BLOCK_WORDS)
_WORD_NUMBERS = _LANES([_WORD(word) for word in range(BLOCK_WORDS)])


class _BlockType(types.Type):
    """One cache line of bits, held in vector registers. It has the operators & | ^ and ~."""


_block = _BlockType("block")


@register_model(_BlockType)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _LANES)


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    type_callable(function)(lambda context: lambda a, b: _block if a == b == _block else None)
    lower_builtin(function, _block, _block)(lambda _, builder, __, values: getattr(builder, instruction)(*values))


for _function, _instruction in [
    (operator.and_, "and_"),
    (operator.iand, "and_"),
    (operator.or_, "or_"),
    (operator.ior, "or_"),
    (operator.xor, "xor"),
    (operator.ixor, "xor"),
]:
    _define_operator(_function, _instruction)

type_callable(operator.invert)(lambda context: lambda a: _block if a == _block else None)
lower_builtin(operator.invert, _block)(lambda _, builder, __, values: builder.not_(values[0]))


def _address(context: Any, builder: Any, signature: Any, values: Any, offset: Any) -> Any:
    """Return the address of a word of the first argument, an int64 array."""
    return builder.gep(context.make_array(signature.args[0])(context, builder, values[0]).data, [offset])


def _block_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    table = context.make_array(signature.args[0])(context, builder, values[0])
    row = builder.mul(values[1], builder.extract_value(table.shape, 1))
    offset = builder.add(row, builder.mul(values[2], _WORD(BLOCK_WORDS)))
    return builder.bitcast(_address(context, builder, signature, values, offset), _LANES.as_pointer())


@intrinsic
def load(typing: Any, table: Any, row: Any, block: Any) -> Any:
    """Return one block of one row of a table of words."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_block_address(context, builder, signature, values), align=8, typ=_LANES)

    return _block(table, types.int64, types.int64), generate


@intrinsic
def save(typing: Any, table: Any, row: Any, block: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _block_address(context, builder, signature, values), align=8)

    return types.void(table, types.int64, types.int64, _block), generate


def _repeated(builder: Any, word: Any) -> Any:
    first = builder.insert_element(_LANES(None), word, _WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), BLOCK_WORDS)(None))


@intrinsic
def repeated(typing: Any, word: Any) -> Any:
    """Return the block whose words all equal `word`."""
    return _block(types.int64), lambda context, builder, signature, values: _repeated(builder, values[0])


def _single(builder: Any, place: Any) -> tuple[Any, Any]:
    """Return the block with one bit, and the number of that bit's word in every word."""
    word = _repeated(builder, builder.ashr(place, _WORD(6)))
    bit = _repeated(builder, builder.shl(_WORD(1), builder.and_(place, _WORD(63))))
    return builder.select(builder.icmp_signed("==", _WORD_NUMBERS, word), bit, _LANES(None)), word


@intrinsic
def single(typing: Any, place: Any) -> Any:
    """Return the block with just this bit."""
    return _block(types.int64), lambda context, builder, signature, values: _single(builder, values[0])[0]


@intrinsic
def leading(typing: Any, count: Any) -> Any:
    """Return the block with the bits before this place, which may lie past its end."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bit, word = _single(builder, values[0])
        below = builder.sub(bit, _repeated(builder, _WORD(1)))
        return builder.select(builder.icmp_signed("<=", _WORD_NUMBERS, word), below, _LANES(None))

    return _block(types.int64), generate


@intrinsic
def first_place(typing: Any, bits: Any) -> Any:
    """Return the place of a block's first bit, or -1."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        filled = builder.bitcast(builder.icmp_unsigned("!=", values[0], _LANES(None)), ir.IntType(BLOCK_WORDS))
        filled = builder.zext(filled, _WORD)
        word = builder.and_(builder.cttz(filled, cgutils.false_bit), _WORD(BLOCK_WORDS - 1))
        place = builder.cttz(builder.extract_element(values[0], word), cgutils.false_bit)
        place = builder.add(builder.shl(word, _WORD(6)), place)
        return builder.select(builder.icmp_unsigned("==", filled, _WORD(0)), _WORD(-1), place)

    return types.int64(_block), generate


@intrinsic
def last_place(typing: Any, bits: Any) -> Any:
    """Return the place of the last bit of a block that has one."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        filled = builder.bitcast(builder.icmp_unsigned("!=", values[0], _LANES(None)), ir.IntType(BLOCK_WORDS))
        word = builder.xor(builder.ctlz(builder.zext(filled, _WORD), cgutils.true_bit), _WORD(63))
        place = builder.xor(builder.ctlz(builder.extract_element(values[0], word), cgutils.true_bit), _WORD(63))
        return builder.add(builder.shl(word, _WORD(6)), place)

    return types.int64(_block), generate


@intrinsic
def filled_words(typing: Any, bits: Any) -> Any:
    """Return a mask with one bit for each non-zero word of a block."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        filled = builder.icmp_unsigned("!=", values[0], _LANES(None))
        return builder.zext(builder.bitcast(filled, ir.IntType(BLOCK_WORDS)), _WORD)

    return types.int64(_block), generate


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.int64), generate


@intrinsic
def highest_bit(typing: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.xor(builder.ctlz(values[0], cgutils.true_bit), _WORD(63))

    return types.int64(types.int64), generate


@intrinsic
def float_bits(typing: Any, number: Any) -> Any:
    """Return the bits of a float. For positive floats they rise with the value, like a logarithm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], _WORD)

    return types.int64(types.float64), generate


@intrinsic
def prefetch(typing: Any, array: Any, row: Any) -> Any:
    """Start to bring a row of an array into the cache. The row need not exist."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        rows, number = context.make_array(signature.args[0])(context, builder, values[0]), ir.IntType(32)
        offset = builder.mul(values[1], builder.extract_value(rows.strides, 0))
        address = builder.gep(builder.bitcast(rows.data, cgutils.voidptr_t), [offset])
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, number(0), number(3), number(1)])

    return types.void(array, types.int64), generate


@intrinsic
def observe(typing: Any, words: Any, index: Any) -> Any:
    """Read a word that another thread may `publish`; what that thread wrote before is then visible too."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, values, values[1]), "acquire", 8, typ=_WORD)

    return types.int64(words, types.int64), generate


@intrinsic
def publish(typing: Any, words: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store_atomic(values[2], _address(context, builder, signature, values, values[1]), "release", 8)

    return types.void(words, types.int64, types.int64), generate


@intrinsic
def acquire(typing: Any, words: Any, index: Any) -> Any:
    """Spin until a word is 0 and make it 1, atomically. Publishing 0 releases the lock."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, values[1])
        attempt, wait, done = (builder.append_basic_block(name) for name in ("attempt", "wait", "done"))
        builder.branch(attempt)
        builder.position_at_end(attempt)
        held = builder.atomic_rmw("xchg", address, _WORD(1), "acquire")
        builder.cbranch(builder.icmp_unsigned("==", held, _WORD(0)), done, wait)
        builder.position_at_end(wait)
        held = builder.load_atomic(address, "monotonic", 8, typ=_WORD)
        builder.cbranch(builder.icmp_unsigned("==", held, _WORD(0)), attempt, wait)
        builder.position_at_end(done)

    return types.void(words, types.int64), generate
