"""The least time that a machine's measured peak rates allow for a piece of work."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Work:
    """Operations as the source writes them, a division or a call of libm being one, and bytes to and from memory.

    The bytes are those of one pass in a step: each array that the step needs is read, and each that it changes written.
    """

    operations: float
    read: float = 0
    written: float = 0
    lanes: str = "double"  # Or "float", which stands for any type of 32 bits.

    def times(self, count: float) -> Work:
        return Work(self.operations * count, self.read * count, self.written * count, self.lanes)


@dataclass(frozen=True)
class Roofline:
    rates: dict[str, float]  # As bench/programs/roofline.c prints them.

    @property
    def traffic(self) -> float:
        """Bytes a second, read and written together."""
        return max(self.rates["copy"], self.rates["update"], self.rates["read"])

    def bound(self, work: Work) -> tuple[float, str]:
        """The seconds, and what sets them."""
        memory = max(work.read / self.rates["read"], (work.read + work.written) / self.traffic)
        return max((work.operations / self.rates[work.lanes], "arithmetic"), (memory, "memory"))
