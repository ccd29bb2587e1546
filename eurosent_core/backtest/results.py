"""What a backtest finds, in the shape of `backtest.json`. None means "too little data"."""

from typing import Literal

from msgspec import Struct

SIGNIFICANCE = 0.05


class Lag(Struct, frozen=True):
    """A positive lag means that tone comes first. `low` to `high` is a 95% interval."""

    lag: int
    correlation: float
    low: float
    high: float
    pairs: int


class GrangerTest(Struct, frozen=True):
    """`effect` is the sum of the cause's coefficients, in standard deviations of both."""

    cause: Literal["tone", "series"]
    order: int
    effect: float
    p: float
    p_corrected: float


class Forecast(Struct, frozen=True):
    """`gain` is the share of the baseline's squared error that tone removes."""

    periods: int
    baseline_rmse: float
    tone_rmse: float
    gain: float
    p: float


class Lead(Struct, frozen=True):
    """One measure of tone against the series. `best_lag` is the strongest lag above zero."""

    predictive: bool
    follows: bool
    best_lag: int | None
    periods: int
    stories: int
    lags: list[Lag]
    granger: list[GrangerTest]
    forecast: Forecast | None
    level_correlation: float | None

    def at(self, lag: int) -> Lag | None:
        return next((each for each in self.lags if each.lag == lag), None)

    def strongest(self, cause: str) -> GrangerTest | None:
        tests = (test for test in self.granger if test.cause == cause)
        return min(tests, key=lambda test: test.p, default=None)


class Window(Struct, frozen=True):
    """The mean change, or mean size of a change, in a period of the window."""

    measure: Literal["change", "volatility"]
    window: Literal["before", "during", "after"]
    observed: float
    placebo: float
    p: float
    p_corrected: float


class Trajectory(Struct, frozen=True):
    """A mean at each offset from the alerts, and the range of 95% of the placebos."""

    observed: list[float]
    low: list[float]
    high: list[float]


class AlertStudy(Struct, frozen=True):
    """The series around the periods in which an alert of one direction was raised."""

    direction: str
    periods: int
    offsets: list[int]
    windows: list[Window]
    cumulative_change: Trajectory
    volatility: Trajectory


class EventOutcome(Struct, frozen=True):
    time: str
    topic: str
    direction: str | None
    name: str
    alert: str | None
    delay_hours: float | None
    same_direction: bool | None


class EventScore(Struct, frozen=True):
    """`by_chance` is how many the same alerts would catch if the events fell at random times."""

    caught: int
    covered: int
    outside_archive: int
    by_chance: float
    median_delay_hours: float | None
    outcomes: list[EventOutcome]


class Findings(Struct, frozen=True):
    """One model and setting on the archive."""

    name: str
    model: str
    alerts: int
    alerts_per_year: float
    tone: Lead
    without_market_reports: Lead | None
    around_alerts: list[AlertStudy]
    events: EventScore | None
    warnings: list[str]
