"""The class that an algorithm extends."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ._native import Context, Encounter, Outline, Presence, Tensor


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What an algorithm needs. The default is equal peers that start alike and count no rounds."""

    server: bool = False
    """Adds a device that never leaves and is linked to all others. Its model is what is scored."""
    server_has_all_data: bool = False
    """Gives the server every device's samples, where it otherwise has none."""
    further_servers: int = 0
    """More servers without data, such as shards. They are not scored."""
    rounds: int | None = None
    """The most times that `cx.end_round` will be called. Timers then outlast the trace."""
    period_seconds: float | None = None
    """The least time from the start of a round to that of the next, if a clock paces them."""
    independent_starts: bool = False
    """Gives each device an initial model of its own."""
    one_course: bool = False
    """Refuses groups with an algorithm or a training of their own, and independent starts."""
    group_keys: Sequence[str] | None = None
    """The only keys of `algorithm` and `training` in which a group may differ; `None` for any."""
    optimizer_state: Literal["keep", "reset"] = "keep"
    """What `training.optimizer_state` is unless the scenario says."""
    personal_models: bool = False
    """Has the devices' own models scored, and not the server's."""

    def __post_init__(self) -> None:
        if not self.server and (self.server_has_all_data or self.further_servers):
            raise ValueError("server_has_all_data and further_servers need server=True")
        if self.optimizer_state not in ("keep", "reset"):
            raise ValueError('optimizer_state is "keep" or "reset"')
        if self.rounds is not None and self.rounds < 1:
            raise ValueError("rounds must be at least 1")


class Device:
    """One simulated device. Override the hooks that you need: the others cost nothing.

    Its attributes are its state, which is recorded as JSON whenever it changes, but for those whose
    names begin with `_`. A device does one thing at a time: while the work of one hook takes
    simulated time, its other events wait in order.

    For a reproducible run, draw only from `cx.random()`, share nothing through globals or the
    class, and neither read the clock nor iterate over a set of text.
    """

    Settings: Any = None
    """A dataclass whose fields are the keys of the scenario's `algorithm` section."""

    model: Tensor
    """What is scored and exported as this device's model. It may be a property."""

    def __init__(self, cx: Context) -> None:
        """Makes the device before time zero. Work done here takes no simulated time."""
        self.model = cx.initial_model()

    @classmethod
    def plan(cls, settings: Any, outline: Outline) -> Plan:
        """Says what the algorithm needs, before anything runs, or raises `BadInput`."""
        return Plan()

    def on_start(self, cx: Context) -> None:
        """Runs at time zero, once every device exists."""

    def on_encounter(self, cx: Context, encounter: Encounter, /) -> None:
        """An encounter of the trace has opened. A topology's links raise no such event."""

    def on_encounter_end(self, cx: Context, encounter: Encounter, /) -> None:
        """An encounter that this device did not miss has closed."""

    def on_message(self, cx: Context, sender: int, message: Any, /) -> None:
        """A message has arrived."""

    def on_message_lost(self, cx: Context, receiver: int, message: Any, /) -> None:
        """A message that this device sent will never be read."""

    def on_timer(self, cx: Context, tag: int, /) -> None:
        """A timer that was set with this tag is due."""

    def on_presence(self, cx: Context, device: int, presence: Presence, /) -> None:
        """A device that this one watches has left or returned."""
