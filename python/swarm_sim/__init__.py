"""A deterministic discrete-event simulator for decentralized learning.

import swarm_sim as ss

class Gossip(ss.Device):
    def __init__(self, cx):
        self.model = cx.initial_model()

    def on_encounter(self, cx, encounter):
        cx.send(encounter.peer, self.model)

    def on_message(self, cx, sender, theirs):
        self.model = cx.train(ss.mean([self.model, theirs]))

run = ss.run("gossip-digits", algorithm=Gossip)
print(run.metrics["accuracy"], run.digest)
"""

import os

from . import _native
from ._device import Device, Plan
from ._errors import BadInput, Failed
from ._functions import Function, function
from ._inputs import Data
from ._metrics import Metric, metric
from ._native import (
    Context,
    Encounter,
    ForwardPass,
    Keys,
    LayerOutline,
    ModelOutline,
    Optimizer,
    Outline,
    Part,
    Presence,
    Random,
    Resources,
    Samples,
    Scalar,
    Stepper,
    Tensor,
    TensorOutline,
    Training,
    combine,
    join,
    mean,
)
from ._observing import Evaluation
from ._pytorch import Torch, save_model
from ._questions import contributions, evaluate, reproduce, what_if
from ._requests import Workers
from ._results import Comparison, Run, Store, Sweep, Table, open
from ._results._answers import Contributions, Reproduction, Scores, WhatIf
from ._running import Verdict, check, resume, run, sweep, verify
from ._testing import Event, Message, Results, TestRun, start
from ._values import Header, Uncompressed

__version__: str = _native.VERSION

__all__ = [
    "BadInput",
    "Comparison",
    "Context",
    "Contributions",
    "Data",
    "Device",
    "Encounter",
    "Evaluation",
    "Event",
    "Failed",
    "ForwardPass",
    "Function",
    "Header",
    "Keys",
    "LayerOutline",
    "Message",
    "Metric",
    "ModelOutline",
    "Optimizer",
    "Outline",
    "Part",
    "Plan",
    "Presence",
    "Random",
    "Reproduction",
    "Resources",
    "Results",
    "Run",
    "Samples",
    "Scalar",
    "Scores",
    "Stepper",
    "Store",
    "Sweep",
    "Table",
    "Tensor",
    "TensorOutline",
    "TestRun",
    "Torch",
    "Training",
    "Uncompressed",
    "Verdict",
    "WhatIf",
    "Workers",
    "check",
    "combine",
    "contributions",
    "evaluate",
    "function",
    "join",
    "mean",
    "metric",
    "open",
    "reproduce",
    "resume",
    "run",
    "save_model",
    "start",
    "sweep",
    "verify",
    "what_if",
]

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.note_fork)
