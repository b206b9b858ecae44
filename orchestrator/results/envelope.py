"""Thins a stream for plotting, in bounded memory, without losing a peak."""

import numpy as np

from ..master.streams import Rows

MOST_POINTS = 40_000


class Envelope:
    """Rows for a plot.

    It keeps all at first, and past its limit each bucket's lowest and highest.
    """

    def __init__(self, width: int) -> None:
        self.rows_per_bucket = 1
        self._low: Rows = np.empty((0, width))
        self._high: Rows = np.empty((0, width))
        self._rows_in_last = 0

    def consume(self, rows: Rows) -> None:
        size = self.rows_per_bucket
        room = -self._rows_in_last % size
        head, rest = rows[:room], rows[room:]
        if len(head):
            self._low[-1] = np.minimum(self._low[-1], head.min(axis=0))
            self._high[-1] = np.maximum(self._high[-1], head.max(axis=0))
            self._rows_in_last += len(head)
        if len(rest):
            starts = np.arange(0, len(rest), size)
            self._low = np.concatenate([self._low, np.minimum.reduceat(rest, starts)])
            self._high = np.concatenate([self._high, np.maximum.reduceat(rest, starts)])
            self._rows_in_last = len(rest) - int(starts[-1])
        self.thin(MOST_POINTS)

    def thin(self, most_points: int) -> None:
        while len(self._low) * min(self.rows_per_bucket, 2) > most_points:
            if len(self._low) % 2 == 0:
                self._rows_in_last += self.rows_per_bucket
            pairs = np.arange(0, len(self._low), 2)
            self._low = np.minimum.reduceat(self._low, pairs)
            self._high = np.maximum.reduceat(self._high, pairs)
            self.rows_per_bucket *= 2

    def points(self) -> Rows:
        if self.rows_per_bucket == 1:
            return self._low
        # Where a signal falls, its highest comes first, so that a slope stays a slope.
        middle = self._low + self._high
        falling = np.zeros(middle.shape, bool)
        falling[1:-1] = middle[2:] < middle[:-2]
        first = np.where(falling, self._high, self._low)
        second = np.where(falling, self._low, self._high)
        return np.stack([first, second], axis=1).reshape(-1, middle.shape[1])
