"""Gossip learning (Ormándi et al., 2013): a device merges each model it is sent, and trains."""

from dataclasses import dataclass, field
from typing import Literal

import swarm_sim as ss


class Gossip(ss.Device):
    @dataclass
    class Settings:
        merge: Literal["mean", "age"] = "mean"
        # With rounds, a device sends to a random neighbour once a period, and not at encounters.
        rounds: int | None = field(default=None, metadata={"minimum": 1})
        period_seconds: float | None = field(default=None, metadata={"minimum": 1e-9})

    @classmethod
    def plan(cls, settings: Settings, outline: ss.Outline) -> ss.Plan:
        clock = [settings.rounds, settings.period_seconds]
        if (any(clock) or outline.trace_end is None) and not all(clock):
            raise ss.BadInput("set both rounds and period_seconds or, on a trace, neither")
        return ss.Plan(rounds=settings.rounds, period_seconds=settings.period_seconds)

    def on_start(self, cx: ss.Context) -> None:
        if cx.settings.rounds:
            cx.set_timer(0)

    def on_encounter(self, cx: ss.Context, encounter: ss.Encounter) -> None:
        if not cx.settings.rounds:
            cx.send(encounter.peer, self.model)

    def on_timer(self, cx: ss.Context, tag: int) -> None:
        """Tag 2k begins round k, and 2k + 1 ends it."""
        number, is_end = divmod(tag, 2)
        if is_end:
            cx.end_round()
            if number + 1 < cx.settings.rounds:
                cx.set_timer(0, tag + 1)
        else:
            cx.set_timer_at(max(cx.now, (number + 1) * cx.settings.period_seconds), tag + 1)
            if (peer := cx.random_neighbour()) is not None:
                cx.send(peer, self.model)

    def on_message(self, cx: ss.Context, sender: int, theirs: ss.Tensor) -> None:
        pair = [self.model, theirs]
        ages = [model.age_steps for model in pair] if cx.settings.merge == "age" else []
        self.model = cx.train(ss.mean(pair, weights=ages if any(ages) else None))
