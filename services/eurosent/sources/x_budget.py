"""The daily cap on posts read from X, which bills for each. Days are UTC, like X's."""

import threading

from eurosent.runtime.clock import Clock
from eurosent_core.counting.counts import DAY_S


class Budget:
    """Shared by the stream's thread and the searches."""

    def __init__(self, daily_posts: int, clock: Clock) -> None:
        self.daily_posts = daily_posts
        self._clock = clock
        self._lock = threading.Lock()
        self._day = self._spent = 0

    @property
    def left(self) -> int:
        return max(self.daily_posts - self.spend(0)[1], 0)

    @property
    def renews_at(self) -> int:
        return (self.spend(0)[0] + 1) * DAY_S

    def spend(self, posts: int) -> tuple[int, int]:
        """Returns the day and what has been spent in it, which `restore` takes back."""
        today = int(self._clock.now() // DAY_S)
        self.restore(today, 0)
        with self._lock:
            # After a clock that ran ahead, the cap must not wait for that day to come.
            self._day = min(self._day, today + 1)
            self._spent += posts
            return self._day, self._spent

    def restore(self, day: int, spent: int) -> None:
        with self._lock:
            self._day, self._spent = max((self._day, self._spent), (day, spent))
