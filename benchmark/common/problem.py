"""What a kernel is given, and what it must leave."""

from dataclasses import dataclass, field, replace

import numpy as np

from common.formats import BF16_ULP, Array, from_bf16


@dataclass(frozen=True)
class Problem:
    """Arrays are row-major. A kernel may have `sizes` compiled in, but none of its `inputs`."""

    inputs: dict[str, Array | int | float]
    outputs: dict[str, Array]  # What each must end as.
    sizes: dict[str, int] = field(default_factory=dict)
    rtol: float = 0
    atol: float = 0
    accumulates: bool = False
    # A prediction needs only the arrays' shapes and types.
    has_data: bool = True

    def array(self, name: str) -> Array:
        value = self.inputs[name]
        assert isinstance(value, np.ndarray)
        return value

    def count(self, name: str) -> int:
        value = self.inputs[name]
        assert isinstance(value, int)
        return value

    def summed_in_bf16(self, parts: int) -> "Problem":
        """With room for a kernel that splits K, and rounds each time that it adds a part."""
        if not self.has_data:
            return self
        largest = max(np.abs(from_bf16(x)).max() for x in self.outputs.values())
        return replace(self, atol=float(BF16_ULP * parts**0.5 * largest))

    def blank(self, name: str) -> Array:
        """What an output starts as: zeros if it is added to, and otherwise all-ones bytes."""
        bits = np.full_like(self.outputs[name].view(np.uint8), 0 if self.accumulates else 0xFF)
        return bits.view(self.outputs[name].dtype)

    def count_wrong(self, name: str, got: Array) -> int:
        found, wanted = (from_bf16(x) if x.dtype == np.uint16 else x.astype(float)
                         for x in (got, self.outputs[name]))
        return np.count_nonzero(~(np.abs(found - wanted) <= self.atol + self.rtol * np.abs(wanted)))
