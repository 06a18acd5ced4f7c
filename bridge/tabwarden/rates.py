"""How often something may happen."""

import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Rate:
    burst: int
    per_second: int

    def __str__(self) -> str:
        return f"{self.burst:,} at once, then {self.per_second:,} a second"


class Allowance:
    """A token bucket."""

    def __init__(self, rate: Rate) -> None:
        self._rate = rate
        self._left, self._counted_at = float(rate.burst), time.monotonic()

    def spend(self, amount: int = 1) -> bool:
        """False, and nothing is spent, if that much is not left."""
        now = time.monotonic()
        self._left = min(self._rate.burst, self._left + (now - self._counted_at) * self._rate.per_second)
        self._counted_at = now
        if self._left < amount:
            return False
        self._left -= amount
        return True
