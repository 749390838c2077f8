"""Integers in a user's compiled function. Where 64 bits would not give Python's answer, the function raises.

Left to Numba, `299_792_458**3` wraps round and `10**-3` is 0, as soon as one of the numbers is a variable.
"""

import operator
from typing import Any

from numba import types
from numba.core import ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NopythonTypeInference
from numba.extending import register_jitable

_LIMIT = 2.0**62
"""Half of the range, which leaves room for a sum of two."""


@register_jitable
def _product(a: Any, b: Any) -> Any:
    if abs(float(a) * float(b)) >= _LIMIT:
        raise OverflowError
    return a * b


@register_jitable
def _power(a: Any, b: Any) -> Any:
    if b < 0 or abs(float(a)) ** float(b) >= _LIMIT:
        raise OverflowError
    return a**b


_CHECKED = {operator.mul: _product, operator.pow: _power}


@register_pass(mutates_CFG=False, analysis_only=False)
class _CheckIntegers(FunctionPass):
    _name = "periapse_check_integers"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for value in (statement.value for statement in block.find_insts(ir.Assign)):
                field = {"binop": "fn", "inplace_binop": "immutable_fn"}.get(getattr(value, "op", ""))
                if field and all(isinstance(state.typemap[side.name], types.Integer) for side in value.list_vars()):
                    setattr(value, field, _CHECKED.get(operation := getattr(value, field), operation))
        return True


class CheckedIntegers(CompilerBase):
    """Numba's usual compiler, with products and powers of integers checked."""

    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_CheckIntegers, NopythonTypeInference)
        passes.finalize()
        return [passes]
