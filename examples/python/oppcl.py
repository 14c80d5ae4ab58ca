"""Opportunistic collaborative learning (Lee et al., 2021): neighbours train a device's model."""

from collections import namedtuple
from dataclasses import dataclass, field

import swarm_sim as ss

Request = namedtuple("Request", "model")  # The reply is that model, trained.


class OppCL(ss.Device):
    @dataclass
    class Settings:
        threshold: float = field(default=0.2, metadata={"minimum": 0, "maximum": 1})  # Of overlap.
        max_rounds: int = field(default=1, metadata={"minimum": 1})  # In each encounter.

    def __init__(self, cx: ss.Context) -> None:
        self.model = cx.initial_model()
        self.queue: list[ss.Encounter] = []  # An entry for each round that is still to come.
        self.lesson: ss.Encounter | None = None  # The one whose reply is awaited.
        cx.advertise((cx.label_counts(), cx.training_time(self.model)))

    def on_encounter(self, cx: ss.Context, encounter: ss.Encounter) -> None:
        beacon, goal, rounds = cx.beacon(encounter.peer), cx.goal_labels(), cx.settings.max_rounds
        shares = [beacon[0][label] / max(sum(beacon[0]), 1) for label in goal] if beacon else []
        if beacon and sum(min(it, 1 / len(goal)) for it in shares) + 1e-9 >= cx.settings.threshold:
            tied = sum(it.start == encounter.start for it in self.queue) // rounds
            place = len(self.queue) - (cx.random().below(tied + 1) * rounds if tied else 0)
            self.queue[place:place] = [encounter] * rounds  # Ties are in a random order.
            cx.set_timer(0)  # It comes after all the encounters that open at this instant.

    def on_timer(self, cx: ss.Context, tag: int = 0) -> None:
        is_overdue = self.lesson and tag == self.lesson.index + 1  # No reply can come any more.
        self.lesson, own = None if is_overdue else self.lesson, self.model
        while self.queue and not self.lesson:  # Asks for the next round that fits its encounter.
            peer, way = (lesson := self.queue.pop(0)).peer, cx.transfer_time_between
            done = cx.now + (way(cx.id, peer, own) + way(peer, cx.id, own)) + cx.training_time(own)
            if (beacon := cx.beacon(peer)) and done + beacon[1] <= lesson.end:
                self.lesson = lesson
                cx.set_timer_at(lesson.end, lesson.index + 1)
                cx.send(peer, Request(own))

    def on_message(self, cx: ss.Context, sender: int, message: Request | ss.Tensor) -> None:
        self.on_timer(cx)  # A device asks before it serves.
        if isinstance(message, Request):  # A fresh optimizer leaves this device's own alone.
            cx.send(sender, cx.train(message.model, optimizer=cx.training.update_rule()))
        elif self.lesson and sender == self.lesson.peer:
            self.model, self.lesson = cx.train(message), None
            self.on_timer(cx)
