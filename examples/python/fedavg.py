"""Federated averaging (McMahan et al., 2017): a server averages what devices make of its model."""

from dataclasses import dataclass, field
from typing import Any

import swarm_sim as ss


class FedAvg(ss.Device):
    @dataclass
    class Settings:
        rounds: int = field(default=100, metadata={"minimum": 1})
        fraction: float = field(default=1.0, metadata={"exclusiveMinimum": 0, "maximum": 1})

    @classmethod
    def plan(cls, settings: Settings, outline: ss.Outline) -> ss.Plan:
        if outline.server_is_on_trace:
            raise ss.BadInput("this server must reach every device; remove server.device")
        return ss.Plan(server=True, rounds=settings.rounds, optimizer_state="reset")

    def on_start(self, cx: ss.Context) -> None:
        if cx.is_server:
            self.rounds_left = cx.settings.rounds
            self.begin_round(cx)

    def begin_round(self, cx: ss.Context) -> None:
        self.awaited = max(1, int(cx.settings.fraction * cx.devices + 0.5))
        self._replies: dict[int, tuple[ss.Tensor, int]] = {}
        for device in cx.random().sample(range(cx.devices), self.awaited):
            cx.send_reliably(device, self.model)

    def on_message(self, cx: ss.Context, sender: int, message: Any) -> None:
        if not cx.is_server:
            self.model = cx.train(message)
            cx.send_reliably(sender, (self.model, ss.Header(len(cx.samples()))))
            return
        self._replies[sender] = message
        if len(self._replies) == self.awaited:
            # In the senders' order, since floating-point addition is not associative.
            usable = [reply for _, reply in sorted(self._replies.items()) if reply[1] > 0]
            if usable:
                models, samples = zip(*usable)
                self.model = ss.mean(models, weights=samples)
            cx.end_round()
            self.rounds_left -= 1
            if self.rounds_left:
                self.begin_round(cx)
