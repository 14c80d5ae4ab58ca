"""The twin of tinkerer.rs."""

from dataclasses import dataclass

import swarm_sim as ss


class Tinkerer(ss.Device):
    @dataclass
    class Settings:
        rounds: int

    @classmethod
    def plan(cls, settings, outline):
        return ss.Plan(rounds=settings.rounds)

    def __init__(self, cx):
        self.model = cx.initial_model()
        self.velocity = self.model.filled_like(0)

    def on_start(self, cx):
        cx.set_timer(0, 1)

    def on_timer(self, cx, round):
        change, one = cx.train(self.model) - self.model, cx.scalar(1)
        noisy = change / change.norm().max(one) + cx.normal_like(change) * 1e-3
        self.velocity = self.velocity * 0.3 + noisy
        self.model = self.model * 0.999 + self.velocity
        if (peer := cx.random_neighbour()) is not None:
            cx.send(peer, self.model)
        cx.end_round()
        if round < cx.settings.rounds:
            cx.set_timer(1, round + 1)

    def on_message(self, cx, sender, theirs):
        if cx.samples():
            own, other = (cx.loss(model) + 1 for model in (self.model, theirs))
            self.model = ss.mean([self.model, theirs], [other, own])
