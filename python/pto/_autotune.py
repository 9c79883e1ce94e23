"""Searches a kernel's constants and options for the least time."""

import dataclasses
import itertools
import json
import os
import statistics
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _arrays, _cache, _options, _tools
from ._arrays import Array
from ._diagnostics import Error
from ._kernel import Kernel, compile
from ._language.function import KernelFunction, freeze
from ._launch import Grid, Launch, Launchable
from ._source import Text
from ._tasks import run_parallel

Setting = Mapping[str, Any]
Space = Mapping[str, Iterable[Any]] | Iterable[Setting]

_MEASUREMENTS = 3
# The other options of a launch, such as a trace, are for the launch that the caller asked for.
_TRIAL_OPTIONS = ("device", "no_check", "step_limit")


@dataclass(frozen=True)
class Trial:
    """What became of one setting: it has a time, or the error for which it was skipped."""

    setting: Setting
    microseconds: float | None = None
    error: str | None = None


def _spell(setting: Setting) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in setting.items())


def _get_cause(error: str) -> str:
    lines = error.splitlines() or [""]
    return next((line for line in lines if "error: " in line), lines[0])


def _expand(space: Space) -> list[Setting]:
    if not isinstance(space, Mapping):
        settings = list(space)
        if not all(isinstance(setting, Mapping) for setting in settings):
            raise Error("error: a list of settings holds dictionaries, as in [{'TM': 128}]")
        return settings
    for name, values in space.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise Error(f"error: the values to try for '{name}' are a list, not {values!r}")
    return [dict(zip(space, values)) for values in itertools.product(*space.values())]


class Autotuner(Launchable):
    """A kernel that is launched with the best of its settings. `pto.autotune` makes it."""

    def __init__(
        self,
        kernel: Kernel | KernelFunction,
        space: Space,
        key: Sequence[str],
        chip_model: str | os.PathLike[str] | None,
        quiet: bool,
    ) -> None:
        if not isinstance(kernel, (Kernel, KernelFunction)):
            raise Error("error: @pto.autotune goes above @pto.kernel, or takes a compiled kernel")
        self.__doc__ = kernel.__doc__
        self.kernel = kernel
        self.settings = _expand(space)
        # Of the last launch.
        self.best_config: Setting = {}
        self.trials: list[Trial] = []

        self._name = kernel.name
        self._names, self._constants = kernel._names, kernel._constants
        self._key = [key] if isinstance(key, str) else list(key)
        self._chip_model = chip_model
        self._is_quiet = quiet
        self._choices: dict[Hashable, tuple[Setting, list[Trial]]] = {}
        if not self.settings:
            raise Error("error: there is no setting to try")
        for name in self._key:
            if name not in self._names:
                raise Error(f"error: the key '{name}' is not a parameter of '{self._name}'")
        tuned = {name: None for setting in self.settings for name in setting}
        _options.split({name: None for name in tuned if name not in self._names}, self._names)

    def mlir(self, /, *args: Any, **kwargs: Any) -> str:
        """As of the kernel, in the setting that was chosen last, or else in the first."""
        if not isinstance(self.kernel, KernelFunction):
            return self.kernel.mlir()
        return self.kernel.mlir(*args, **self._add_setting(args, kwargs))

    def compile(self, /, *args: Any, **kwargs: Any) -> Kernel:
        """The compiled kernel in that setting."""
        if not isinstance(self.kernel, KernelFunction):
            return compile(self.kernel, **{**self.kernel._options, **self._add_setting((), kwargs)})
        return self.kernel.compile(*args, **self._add_setting(args, kwargs))

    def _add_setting(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        setting = {**self.settings[0], **self.best_config}
        given = self._names[: len(args)]
        return {**{name: each for name, each in setting.items() if name not in given}, **kwargs}

    def _get_text(self) -> Text:
        return Text(self.mlir().encode())

    def _prepare(self, grid: Grid, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Launch:
        named = {**dict(zip(self._names, args)), **kwargs}
        problem = self._describe(named)
        if problem not in self._choices:
            trials = self._tune(grid, args, kwargs, named)
            timed = (trial for trial in trials if trial.microseconds is not None)
            best = min(timed, key=lambda trial: trial.microseconds or 0)
            self._choices[problem] = best.setting, trials
        setting, self.trials = self._choices[problem]
        self.best_config = setting
        return self.kernel._prepare(grid, args, {**setting, **kwargs})

    def _describe(self, named: Mapping[str, Any]) -> Hashable:
        """What a choice holds for: the key, the arrays' types, the constants and the options."""
        parts: dict[str, Hashable] = {}
        for index, name in enumerate(self._names):
            if name in named and name not in self._constants:
                argument = _arrays.convert(named[name], 0, index, name)
                if isinstance(argument, Array):
                    parts[name] = argument.dtype, argument.gpu, name in self._key and argument.shape
                else:
                    parts[name] = freeze(name, argument if name in self._key else type(argument))
        for name, value in named.items():
            is_for_launch = name in _options.LAUNCH_OPTIONS and name not in self._names
            if name not in parts and not is_for_launch:
                parts[name] = freeze(name, value)
        return named.get("device") == "hip", tuple(sorted(parts.items()))

    def _tune(
        self, grid: Grid, args: Sequence[Any], kwargs: Mapping[str, Any], named: Mapping[str, Any]
    ) -> list[Trial]:
        # What the caller gives is not searched.
        settings: list[Setting] = []
        for whole in self.settings:
            setting = {name: value for name, value in whole.items() if name not in named}
            settings += [setting] * (setting not in settings)
        candidates = [self._try_preparing(grid, args, {**each, **kwargs}) for each in settings]

        key = self._make_key(candidates, named)
        if (entry := _cache.load(key)) is not None:
            return [Trial(each, *outcome) for each, outcome in zip(settings, json.loads(entry))]
        trials = self._search(settings, candidates)
        if all(trial.error is not None for trial in trials):
            raise self._give_up(trials)
        outcomes = [(trial.microseconds, trial.error) for trial in trials]
        _cache.store(key, json.dumps(outcomes).encode())
        return trials

    def _try_preparing(
        self, grid: Grid, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> Launch | Error:
        try:
            launch = self.kernel._prepare(grid, args, kwargs)
        except Error as error:
            return error
        options = {name: launch.options[name] for name in _TRIAL_OPTIONS if name in launch.options}
        if self._chip_model and launch.device != "hip":
            options["chip_model"] = self._chip_model
        return dataclasses.replace(launch, options=options)

    def _make_key(self, candidates: Sequence[Launch | Error], named: Mapping[str, Any]) -> str:
        """Each setting's MLIR stands for the Python that wrote it, helpers and globals included."""
        parts: list[str | bytes] = ["autotune"]
        for launch in candidates:
            if isinstance(launch, Error):
                parts.append(str(launch))
                continue
            flags = _tools.make_flags(launch.kernel._options)
            parts += [launch.kernel._text.data, *flags, launch.get_chip()]
        for index, name in enumerate(self._names):
            if name in self._key and name in named and name not in self._constants:
                argument = _arrays.convert(named[name], 0, index, name)
                parts.append(repr(argument.shape if isinstance(argument, Array) else argument))
        if self._chip_model:
            parts.append(_options.read_chip_model(self._chip_model))
        return _cache.make_key(*parts)

    def _search(
        self, settings: Sequence[Setting], candidates: Sequence[Launch | Error]
    ) -> list[Trial]:
        has_gpu = any(isinstance(each, Launch) and each.device == "hip" for each in candidates)
        kind = "measured" if has_gpu else "predicted"
        self._say(f"tuning {self._name} over {len(settings)} settings, by {kind} time")
        threads = len(os.sched_getaffinity(0))
        if has_gpu:
            # All is compiled first, since a busy host or GPU would disturb the measurements.
            with run_parallel(_compile, candidates, threads) as results:
                compiled = []
                for count, result in enumerate(results, 1):
                    compiled.append(result)
                    self._say(f"[{count}/{len(settings)}] compiled")
            candidates, threads = compiled, 1

        trials = []
        with run_parallel(_measure if has_gpu else _predict, candidates, threads) as times:
            for count, (setting, time) in enumerate(zip(settings, times), 1):
                if isinstance(time, Error):
                    trials.append(Trial(setting, error=str(time)))
                    outcome = f"skipped: {_get_cause(str(time))}"
                else:
                    trials.append(Trial(setting, microseconds=time))
                    outcome = f"{time:.1f} us"
                self._say(f"[{count}/{len(settings)}] {_spell(setting)}: {outcome}")
        if timed := [trial for trial in trials if trial.error is None]:
            best = min(timed, key=lambda trial: trial.microseconds or 0)
            self._say(
                f"chose {_spell(best.setting)}: {best.microseconds:.1f} us, {kind}; "
                f"{len(trials) - len(timed)} skipped"
            )
        return trials

    def _give_up(self, trials: Sequence[Trial]) -> Error:
        if len({trial.error for trial in trials}) == 1:
            return Error(trials[0].error)
        causes = [f"  {_spell(each.setting)}: {_get_cause(each.error or '')}" for each in trials]
        return Error(
            "\n".join([f"error: no setting of '{self._name}' works", *causes, f"{trials[0].error}"])
        )

    def _say(self, text: str) -> None:
        if not self._is_quiet:
            print(f"pto: {text}", file=sys.stderr, flush=True)


def _compile(launch: Launch | Error) -> Launch | Error:
    try:
        if isinstance(launch, Launch):
            launch.compile()
        return launch
    except Error as error:
        return error


def _predict(launch: Launch | Error) -> float | Error:
    try:
        return launch if isinstance(launch, Error) else launch.predict().predicted_microseconds
    except Error as error:
        return error


def _measure(launch: Launch | Error) -> float | Error:
    if isinstance(launch, Error):
        return launch
    try:
        times = [float(launch.measure().measured_milliseconds) for _ in range(_MEASUREMENTS)]
        return 1000 * statistics.median(times)
    except Error as error:
        return error


def autotune(
    configs: Space,
    key: Sequence[str] = (),
    *,
    chip_model: str | os.PathLike[str] | None = None,
    quiet: bool = False,
) -> Callable[[Kernel | KernelFunction], Autotuner]:
    """Launches a kernel with its fastest setting, which is searched once for each `key`.

    `configs` maps constants and options to the values to try, or lists whole settings. `key` names
    the parameters whose values, or shapes, the choice depends on. Time is measured if the launch is
    on a GPU, and otherwise predicted, with the parameters in the file `chip_model` if there is one.
    """
    return lambda kernel: Autotuner(kernel, configs, key, chip_model, quiet)
