"""The thread that runs the engine for a page. It waits for the page in nothing, and rests while there is none."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial

from periapse.compute.status import cancelled_by
from periapse.display.viewer import messages
from periapse.display.viewer.live import telling
from periapse.display.viewer.live.forecast import Forecaster, Question
from periapse.display.viewer.live.player import Player
from periapse.display.viewer.packets import Send, explained, notice
from periapse.engine.recorder import checked_times
from periapse.engine.settings import resolve, standing
from periapse.model import checks
from periapse.model.errors import InputError, PeriapseError
from periapse.model.scenario import Scenario, Settings
from periapse.model.system import System

MOST_WAITING = 256
"""Messages that the engine has yet to act on."""
_SHORTEST_FRAME, _LONGEST_REST = 1 / 150, 0.05
_MEASURE_EVERY, _MEASURE_SHARE = 0.15, 0.02
"""The least seconds between measurements of the energy, and the most of the time that they may take."""
_FORECAST_EVERY, _FORECAST_SHARE = 0.25, 0.05
_QUIET_SEEK = 0.3
"""Seconds for which the way to a moment on the timeline is not shown."""


def _checked_end(settings: Settings) -> Settings:
    """A live run has none, but takes its direction from it, and a download must be able to run."""
    until, steps, every, times = (settings.get(name) for name in ("until", "steps", "every", "times"))
    if every is not None and every != "step":
        checks.positive("every", every)
    if steps is not None:
        checks.whole("steps", steps)
    elif until is None and times is not None and len(listed := checked_times(times)):
        until = listed[-1]
    return settings | Settings(until=None if until is None else checks.number("until", until))


class Session:
    def __init__(self, source: System | Scenario | None, settings: Settings) -> None:
        """It raises for bad settings at once. What needs the compiler waits for the thread."""
        scenario = None
        if source is not None:
            system, settings, rules = resolve(source, settings)
            # As they are bound, they name bodies by id, which the copy shares.
            settings = standing(rules, settings, system) | Settings(events=rules.events)
            scenario = Scenario(system.copy(), _checked_end(settings), title=getattr(source, "title", ""))
        self._player = Player(scenario)
        self._waiting: deque[tuple[Callable[[], None], bool]] = deque()
        self._wake, self._urgent, self._closing = threading.Event(), threading.Event(), threading.Event()
        self._forecaster = Forecaster(self._closing)
        self._send: Send | None = None
        self._wanted = False
        """The page has asked for a frame."""
        self._moved_at = self._measure_at = self._forecast_at = self._measure_cost = 0.0
        self._thread = threading.Thread(target=self._run, name="periapse engine", daemon=True)
        self._thread.start()

    def attach(self, send: Send | None) -> None:
        self._do(partial(self._attach, send), urgent=True)

    def receive(self, message: messages.Message) -> None:
        kind = getattr(message, "type", None)
        if kind == "next":
            self._wanted = True
            self._wake.set()
        elif len(self._waiting) >= MOST_WAITING:
            raise InputError("The engine is busy, so that was not done. Try again in a moment.")
        elif kind == "download":
            self._do(self._download, urgent=False, timely=True)
        else:
            urgent = kind not in ("watch", "aim", "speed", "step")
            timely = isinstance(message, messages.Change) or kind in ("step", "twin")
            self._do(partial(self._player.obey, message), urgent=urgent, timely=timely)

    def scenario(self) -> Scenario:
        """The engine's thread takes it between two moves."""
        answers: list[Scenario] = []
        done = threading.Event()
        self._do(lambda: answers.append(telling.scenario(self._player.world)), urgent=False)
        self._do(done.set, urgent=False)
        while self._thread.is_alive() and not done.wait(0.05):
            pass
        return answers[0] if answers else telling.scenario(self._player.world)

    def close(self) -> None:
        self._closing.set()
        self._do(lambda: None, urgent=True)
        self._thread.join(1.0)  # The compiler cannot be interrupted, and need not be waited for.
        self._forecaster.close()

    def _do(self, work: Callable[[], None], *, urgent: bool, timely: bool = False) -> None:
        """What is urgent does not wait for a long step to end. What is timely waits for a moment that is sought."""
        self._waiting.append((work, timely))
        if urgent:
            self._urgent.set()
        self._wake.set()

    def _attach(self, send: Send | None) -> None:
        self._send, self._wanted = send, send is not None
        self._player.meet_page()

    def _download(self) -> None:
        self._tell(telling.file(telling.scenario(self._player.world)))

    def _tell(self, packet: bytes) -> None:
        if self._send:
            self._send(packet)

    def _run(self) -> None:
        self._attempt(lambda: self._player.world, self._closing, lambda text: None)
        while not self._closing.is_set():
            self._wake.clear()
            self._urgent.clear()
            for _ in range(len(self._waiting)):
                if self._waiting[0][1] and self._player.sought is not None:
                    break
                self._attempt(self._waiting.popleft()[0], self._closing, lambda text: self._tell(notice(text)))
            rest = self._attempt(self._turn, self._urgent, self._player.fail) if self._send else math.inf
            if rest and not self._waiting:
                self._wake.wait(rest if rest < math.inf else None)

    def _attempt(self, work: Callable[[], object], cancel: threading.Event, fail: Callable[[str], None]) -> float:
        """The seconds to rest, if the work says."""
        try:
            with cancelled_by(cancel):
                rest = work()
                return rest if isinstance(rest, float) else 0.0
        except KeyboardInterrupt:
            return 0.0
        except PeriapseError as error:
            fail(explained(error))
        except Exception as error:  # Such as from a function of the user's. The page must not be left waiting.
            logging.getLogger(__name__).exception("The viewer's engine failed.")
            fail(f"{type(error).__name__}: {explained(error)}")
        return 0.0

    def _turn(self) -> float:
        """Do what is due, and return the seconds until more will be."""
        player = self._player
        for packet in player.news():
            self._tell(packet)
        if not player.ready:
            return math.inf
        due = [math.inf]
        if player.moving:
            if time.perf_counter() >= self._move_at:
                self._moved_at = time.perf_counter()
                player.move()
            due.append(self._move_at)
        settled = player.sought is None or time.perf_counter() > player.sought_at + _QUIET_SEEK
        if self._wanted and player.stale and settled and not player.world.twin_lags:
            self._wanted = False
            for packet in player.show():
                self._tell(packet)
        if player.unmeasured and player.sought is None and not player.world.twin_lags:
            due.append(self._measure())
        if player.subject is not None and not self._forecaster.busy and player.sought is None:
            due.append(self._forecast())
        return max(0.0, min(due) - time.perf_counter())

    @property
    def _move_at(self) -> float:
        return self._moved_at + (0.0 if self._player.behind else _SHORTEST_FRAME if self._wanted else _LONGEST_REST)

    def _measure(self) -> float:
        began = time.perf_counter()
        if began < min(self._measure_at, math.inf if self._player.moving else self._moved_at + _MEASURE_EVERY):
            return min(self._measure_at, self._moved_at + _MEASURE_EVERY)
        self._player.measure()
        # The lesser of two, because one may have waited for the compiler.
        cost, self._measure_cost = self._measure_cost, time.perf_counter() - began
        self._measure_at = began + max(_MEASURE_EVERY, min(cost, self._measure_cost) / _MEASURE_SHARE)
        return began

    def _forecast(self) -> float:
        player, now = self._player, time.perf_counter()
        if not (player.asked_anew or player.moved_on):
            return math.inf
        if not player.asked_anew and now < self._forecast_at:
            return self._forecast_at
        assert player.subject is not None
        assert self._send
        aiming = not isinstance(player.subject, int)
        self._forecast_at = now + (
            _LONGEST_REST if aiming else max(_FORECAST_EVERY, self._forecaster.seconds / _FORECAST_SHARE)
        )
        player.asked_anew = player.moved_on = False
        question = Question.about(player.world.simulation, player.world.stage, player.subject, player.watch.reference)
        self._forecaster.ask(question, self._send, self._wake)
        return math.inf
