import pytest

from eurosent.sources import jetstream, loop


@pytest.fixture(autouse=True)
def _quick_ticks(monkeypatch):
    monkeypatch.setattr(loop, "PULSE_S", 0.02)
    monkeypatch.setattr(loop, "LINGER_S", 0.02)
    monkeypatch.setattr(jetstream, "WINDOW_S", 0.2)
