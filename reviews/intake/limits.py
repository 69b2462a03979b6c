"""How much one upload may hold."""

from records.domain.errors import TooLarge

MAX_BYTES = 10 * 1024 * 1024
MAX_OBSERVATIONS = 10_000
MAX_UNPACKED_BYTES = 64 * 1024 * 1024
MAX_LEVELS = 32
MAX_LINES = 300_000  # of tool output or a sheet


class Budget:
    """Counts observations as they are read, so that too many are refused early. `load` has no bound."""

    def __init__(self, *, bounded: bool) -> None:
        self._bounded = bounded
        self._spent = 0

    def spend(self, observations: int) -> None:
        self._spent += observations
        if self._bounded and self._spent > MAX_OBSERVATIONS:
            raise TooLarge(f"This has more than {MAX_OBSERVATIONS:,} observations. Send it in parts.")
