"""Gossip with a setting: two devices that meet swap models, and each mixes the two and trains."""

from dataclasses import dataclass, field

import swarm_sim as ss


class Mine(ss.Device):
    """One device. Its attributes are recorded whenever they change."""

    @dataclass
    class Settings:
        """The scenario's `algorithm` section. A key that is not here is an error."""

        trust: float = field(default=0.5, metadata={"minimum": 0, "maximum": 1})
        """The share of a received model in the mix."""

    def __init__(self, cx: ss.Context) -> None:
        self.model = cx.initial_model()  # What is scored and exported as this device's.
        self.models_received = 0

    def on_encounter(self, cx: ss.Context, encounter: ss.Encounter) -> None:
        """Runs on both devices. A message that the encounter is too short for is lost."""
        cx.send(encounter.peer, self.model)

    def on_message(self, cx: ss.Context, sender: int, theirs: ss.Tensor) -> None:
        """A tensor is a handle: these calls return at once, and other threads do the arithmetic."""
        trust = cx.settings.trust
        self.model = cx.train((1 - trust) * self.model + trust * theirs)
        self.models_received += 1
