"""Counters that threads share. Whoever sees a change also sees all that its author wrote before it."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from periapse.compute.spans import item_address


@intrinsic
def take_next(_: Any, counters: Any, index: Any, amount: Any) -> Any:
    """Add to a counter, and return what it held."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.atomic_rmw("add", item_address(context, builder, counters, *values[:2]), values[2], "acq_rel")

    return types.int64(counters, types.int64, types.int64), codegen


@intrinsic
def publish(_: Any, counters: Any, index: Any, value: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store_atomic(values[2], item_address(context, builder, counters, *values[:2]), "release", 8)
        return context.get_dummy_value()

    return types.none(counters, types.int64, types.int64), codegen


@intrinsic
def latest(_: Any, counters: Any, index: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(item_address(context, builder, counters, *values), "acquire", 8)

    return types.int64(counters, types.int64), codegen
