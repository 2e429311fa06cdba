"""The device's own measuring loop, on a simulated clock that drifts, jitters and now and then stalls."""

import math
import random
from types import SimpleNamespace

import pytest

from jupyter_amdsched.capture.inputs import Inputs
from jupyter_amdsched.device import runner
from jupyter_amdsched.report import Frozen, Launch, Variant


@pytest.fixture
def race(monkeypatch):
    def race(seed, *microseconds):
        rng, clock = random.Random(seed), SimpleNamespace(now=0.0, launches=0)

        def launch(kernel, *_, **__):
            clock.launches += 1
            drift = 1 + 0.002 * clock.launches + 0.1 * math.sin(clock.launches / 15)
            clock.now += kernel / 1000 * drift * rng.gauss(1, 0.02) * (3 if rng.random() < 0.05 else 1)

        class Event(SimpleNamespace):
            def record(self):
                self.at = clock.now

            def elapsed_time(self, end):
                return end.at - self.at

        monkeypatch.setattr(runner.triton_api, "launch_on_device", launch)
        driver = SimpleNamespace(
            get_current_target=lambda: SimpleNamespace(arch="gfx942"),
            get_device_interface=lambda: SimpleNamespace(Event=Event, synchronize=lambda: None),
            get_empty_cache_for_benchmark=list,
            clear_cache=len,
        )
        call, inputs = SimpleNamespace(grid=(1, 1, 1), values=(), pointers_at=lambda positions: []), Inputs()
        binaries = (SimpleNamespace(kernel=each, effects=SimpleNamespace(writes=())) for each in microseconds)
        timings = runner.Device(driver).measure([runner.Job(binary, call, inputs) for binary in binaries])
        return Launch(
            "k", (1,), tuple(Variant(Frozen({"arch": "gfx942"}), Frozen(), check="match", timing=t) for t in timings)
        )

    return race


def test_identical_variants_are_called_different_at_most_one_time_in_twenty(race):
    launches = [race(seed, 100, 100) for seed in range(400)]
    assert sum(launch.speedup(launch.variants[1]).is_clear for launch in launches) <= 20


def test_a_gain_of_three_percent_is_found(race):
    launches = [race(seed, 103, 103, 100) for seed in range(100)]
    assert all(launch.best is launch.variants[2] for launch in launches)
    assert sum(launch.speedup(launch.best).low <= 1.03 <= launch.speedup(launch.best).high for launch in launches) >= 90
