"""What the suite runs. Sizes are odd and unequal, so that a swapped axis shows."""

from dataclasses import dataclass, field

from networks import ACTIVATIONS, Json

# Device 2 has no samples, and device 3 has one.
PARTITION = {
    "train": [[3, 14, 0, 9, 21, 6, 17, 11, 2, 19, 8], [5, 22, 1, 13, 16, 10], [], [7]],
    "held_out": [[4, 18], [20], [], []],
    "pretrain": [12, 15, 23],
}
SHARE: Json = {"Share": 0}
POOLED = "Pooled"
METRICS = ["loss", "accuracy", "macro_f1", "mse", "mae"]


@dataclass
class Data:
    """A data set to make up. It has `labels` labels, or else `values` targets."""

    shape: list[int]
    labels: int = 0
    values: int = 0
    pixels: bool = False
    # If so many, the features are tokens.
    tokens: int = 0


DATA = {
    "table": Data([7], labels=3),
    "values": Data([7], values=2),
    "wide": Data([67], labels=19),
    "sequences": Data([4, 3], labels=3),
    "tokens": Data([5], labels=7, tokens=7),
    "images": Data([2, 7, 6], labels=4, pixels=True),
    "pictures": Data([1, 17, 16], labels=10, pixels=True),
}


def gradient(samples: Json | str = SHARE, batch_size: int = 5) -> Json:
    return {"kind": "gradient", "samples": samples, "batch_size": batch_size}


def score(samples: Json | str | None = None, metrics: list[str] = METRICS) -> Json:
    return {"kind": "score", "samples": samples or {"Whole": "Test"}, "metrics": metrics}


def train(
    *phases: tuple[int, int, float],
    samples: Json | str = SHARE,
    optimizer: Json | str = "sgd",
    weight_decay: float = 0.0,
    clip_norm: float | None = None,
    keep_state: bool = False,
) -> Json:
    """Each phase is (steps, batch size, rate). The default has a short batch and a second pass."""
    keys = "steps", "batch_size", "learning_rate"
    return {
        "kind": "train",
        "samples": samples,
        "phases": [dict(zip(keys, phase, strict=True)) for phase in phases or [(4, 4, 0.1)]],
        "optimizer": optimizer,
        "weight_decay": weight_decay,
        "clip_norm": clip_norm,
        "keep_state": keep_state,
    }


def momentum(nesterov: bool = False) -> Json:
    return {"momentum": {"momentum": 0.9, "nesterov": nesterov}}


def adam(decoupled: bool = False) -> Json:
    return {"adam": {"beta1": 0.8, "beta2": 0.95, "epsilon": 1e-4, "decoupled": decoupled}}


OPTIMIZERS: dict[str, tuple[Json | str, float]] = {
    "sgd": ("sgd", 0.2),
    "momentum": (momentum(), 0.1),
    "nesterov": (momentum(nesterov=True), 0.1),
    "adam": (adam(), 0.02),
    "adamw": (adam(decoupled=True), 0.02),
    "adadelta": ({"adadelta": {"rho": 0.9, "epsilon": 1e-4}}, 0.8),
}


@dataclass
class Case:
    """A model and a chain of jobs, each on the model that the last training left."""

    name: str
    data: str
    layers: list[Json]
    jobs: list[Json] = field(default_factory=lambda: [gradient(), train(), score()])
    loss: str = "cross_entropy"
    frozen: list[str] = field(default_factory=list)
    # What the scenario says, if not `layers`.
    preset: Json | None = None
    # Whether the start is the simulator's own draw, which spares storing a large model.
    drawn: bool = False
    start_scale: float = 1.0


def layer(kind: str, **settings: object) -> Json:
    return {"kind": kind, **settings}


def dense(units: int, **settings: object) -> Json:
    return layer("dense", units=units, **settings)


def convolution(channels: int, kernel: int | list[int], **settings: object) -> Json:
    return layer("convolution", channels=channels, kernel=kernel, **settings)


OUTPUT, RELU, TANH = layer("dense"), layer("relu"), layer("tanh")
POOL, BATCH_NORM = layer("max_pool"), layer("batch_norm")
HEAD = [layer("flatten"), OUTPUT]
MLP = [dense(5), TANH, OUTPUT]


def dense_cases() -> list[Case]:
    wide = [dense(83), RELU, dense(33), RELU, OUTPUT]
    wide_jobs = [gradient(POOLED, 17), train((3, 13, 0.1), samples=POOLED), score()]
    activations = [layer(kind) for kind in ACTIVATIONS] + [layer("leaky_relu", slope=0.2)]
    return [
        Case("dense/linear", "table", [OUTPUT], preset={"kind": "linear"}),
        Case("dense/no_bias", "table", [dense(5, bias=False), TANH, layer("dense", bias=False)]),
        Case("dense/one_unit", "table", [dense(1), OUTPUT]),
        Case("dense/pixels", "images", [dense(3), TANH, OUTPUT]),
        Case("dense/wide", "wide", wide, wide_jobs, preset=mlp(83, 33), drawn=True),
        Case("activation/first", "table", [RELU, OUTPUT]),
        Case("activation/last", "values", [OUTPUT, layer("sigmoid")], loss="mse"),
        *(
            Case(f"activation/{it['kind']}", "table", [dense(6), it, OUTPUT], start_scale=3)
            for it in activations
        ),
        *(saturated(kind) for kind in ACTIVATIONS),
    ]


def saturated(kind: str) -> Case:
    """Inputs of a hundred and more, whose exponentials overflow."""
    layers, jobs = [dense(12), layer(kind), OUTPUT], [gradient(POOLED, 18), score()]
    return Case(f"activation/saturated_{kind}", "values", layers, jobs, "mse", start_scale=150)


def mlp(*hidden: int) -> Json:
    return {"kind": "mlp", "hidden": list(hidden)}


def image_cases() -> list[Case]:
    def after_convolution(name: str, *layers: Json) -> Case:
        return Case(name, "images", [convolution(3, 2), *layers, *HEAD])

    lenet = [layer("reshape", shape=[1, 17, 16])]
    lenet += [convolution(6, 5), RELU, POOL, convolution(16, 5), RELU, POOL, layer("flatten")]
    lenet += [dense(120), RELU, dense(84), RELU, OUTPUT]
    wide = [convolution(18, 3, padding=1), RELU, POOL, convolution(35, 3, padding=1), RELU, *HEAD]
    short = [gradient(), train((2, 6, 0.1)), score({"Whole": "Validation"})]
    return [
        after_convolution("convolution/plain", TANH, convolution(2, 3)),
        after_convolution("convolution/padded", convolution(2, 3, padding=2, bias=False)),
        after_convolution("convolution/strided", convolution(2, 3, stride=2, padding=1)),
        after_convolution("convolution/pointwise", convolution(2, 1, stride=2)),
        Case("convolution/reshaped", "table", [dense(12), *unflattened()]),
        Case("convolution/wide", "images", wide, short, drawn=True),
        Case("convolution/lenet", "pictures", lenet, short, preset={"kind": "lenet"}, drawn=True),
        after_convolution(
            "convolution/rectangular", convolution(2, [1, 3], stride=[2, 1], padding=[0, 2])
        ),
        after_convolution(
            "convolution/dilated", convolution(2, [2, 3], dilation=[3, 2], padding=1)
        ),
        after_convolution("convolution/grouped", convolution(4, 1), convolution(6, 3, groups=2)),
        after_convolution(
            "convolution/depthwise", convolution(3, 3, groups=3, stride=2, padding=1), TANH
        ),
        after_convolution("convolution/depthwise_doubled", convolution(6, 2, groups=3, dilation=2)),
        after_convolution("pool/max_padded", layer("max_pool", kernel=3, stride=2, padding=1)),
        after_convolution("pool/average_padded", layer("average_pool", kernel=[3, 2], padding=1)),
        after_convolution("dropout/channels", layer("dropout", probability=0.4, channels=True)),
        after_convolution(
            "concatenate/images", layer("concatenate", branches=[[convolution(2, 1)], [], [TANH]])
        ),
        after_convolution("pool/max", POOL),
        after_convolution("pool/max_overlapping", layer("max_pool", kernel=3, stride=1)),
        after_convolution("pool/average", layer("average_pool")),
        after_convolution("pool/average_overlapping", layer("average_pool", kernel=3, stride=2)),
        after_convolution("pool/global_max", layer("global_max_pool")),
        after_convolution("pool/global_average", layer("global_average_pool")),
        after_convolution("dropout/images", RELU, dropout(0.25), POOL),
        after_convolution("group_norm/one_group", layer("group_norm", groups=1), TANH),
        after_convolution(
            "group_norm/two_groups", convolution(4, 3), layer("group_norm", groups=2)
        ),
        after_convolution("layer_norm/images", convolution(2, 4), layer("layer_norm")),
        after_convolution("batch_norm/images", layer("batch_norm", momentum=0.3), TANH),
    ]


def unflattened() -> list[Json]:
    return [layer("reshape", shape=[1, 4, 3]), convolution(2, 2), *HEAD]


def dropout(probability: float) -> Json:
    return layer("dropout", probability=probability)


def other_layer_cases() -> list[Case]:
    normalized = [dense(5, bias=False), BATCH_NORM, TANH, OUTPUT]
    decayed = train((4, 4, 0.02), optimizer=adam(True), weight_decay=2, keep_state=True)
    dropped = [dropout(0.2), dense(9), TANH, dropout(0.5), OUTPUT]
    block = [convolution(3, 3, stride=2, padding=1, bias=False), BATCH_NORM, TANH]
    shortcut = [convolution(3, 1, stride=2, bias=False), BATCH_NORM]
    nested = [dense(5), dropout(0.3), layer("residual", layers=[TANH, dense(5)])]
    branches = layer("residual", layers=nested, shortcut=[dropout(0.3), dense(5)])
    lstm = layer("lstm", units=5)
    every_step = layer("lstm", units=2, sequence=True)
    return [
        Case(
            "dropout/flat", "table", dropped, [gradient(), train((2, 4, 0.1), (2, 3, 0.1)), score()]
        ),
        Case("batch_norm/flat", "table", normalized),
        Case("batch_norm/first", "table", [BATCH_NORM, OUTPUT]),
        Case("batch_norm/sequences", "sequences", [every_step, BATCH_NORM, *HEAD]),
        Case(
            "batch_norm/one_sample", "table", normalized, [gradient(SHARE, 1), train((4, 5, 0.1))]
        ),
        Case("batch_norm/not_optimized", "table", normalized, [decayed, decayed, score()]),
        Case("batch_norm/frozen", "table", normalized, frozen=["0", "1"]),
        Case("group_norm/flat", "table", [dense(8), layer("group_norm", groups=2), OUTPUT]),
        Case("layer_norm/flat", "table", [dense(5), layer("layer_norm"), TANH, OUTPUT]),
        Case("layer_norm/sequences", "sequences", [layer("layer_norm"), lstm, OUTPUT]),
        Case(
            "residual/identity",
            "table",
            [dense(5), layer("residual", layers=[TANH, dense(5)]), OUTPUT],
        ),
        Case("residual/nested", "table", [branches, OUTPUT]),
        Case(
            "residual/block", "images", [layer("residual", layers=block, shortcut=shortcut), *HEAD]
        ),
        Case("lstm/last_step", "sequences", [lstm, OUTPUT], start_scale=2),
        Case("lstm/stacked", "sequences", [every_step, lstm, OUTPUT], start_scale=2),
    ]


def sequence_cases() -> list[Case]:
    def case(name: str, *layers: Json, data: str = "sequences") -> Case:
        return Case(name, data, list(layers))

    def of_tokens(name: str, *layers: Json) -> Case:
        return case(name, layer("embedding", vocabulary=7, units=6), *layers, data="tokens")

    signal = convolution(5, 2, padding=2, dilation=2), layer("max_pool", padding=1)
    adapted = dense(4, lora={"rank": 2, "alpha": 3})
    joined = layer("concatenate", branches=[[dense(2)], [layer("gru", units=4, sequence=True)]])
    block = layer("transformer", heads=3, hidden=5, activation="gelu", norm_first=True, causal=True)
    twice = dense(7), TANH, layer("dense", units=7, tied_to="0"), TANH, OUTPUT
    return [
        case("convolution/signal", layer("transpose"), *signal, layer("global_max_pool"), *HEAD),
        case("gru/stacked", layer("gru", units=2, sequence=True), layer("gru", units=5), OUTPUT),
        case("concatenate/sequences", joined, layer("step", index=1), OUTPUT),
        case("dense/lora", TANH, adapted, layer("step"), layer("dense", lora={"rank": 1})),
        case("dense/tied", *twice, data="table"),
        of_tokens("embedding/plain", *HEAD),
        of_tokens("embedding/tied", layer("gru", units=6), layer("dense", tied_to="0")),
        of_tokens("attention/plain", layer("attention", heads=2), *HEAD),
        of_tokens("attention/causal", layer("attention", heads=1, causal=True), *HEAD),
        of_tokens("attention/norm_after", layer("transformer", heads=2, hidden=4), *HEAD),
        of_tokens("attention/norm_first", layer("class_token"), layer("positions"), block, *HEAD),
    ]


def optimizer_cases() -> list[Case]:
    cases = []
    for name, (optimizer, rate) in OPTIMIZERS.items():
        plain = train((3, 4, rate), optimizer=optimizer)
        kept = train((2, 4, rate), optimizer=optimizer, keep_state=True)
        decayed = {**kept, "weight_decay": 0.3}
        # The first limit always bites, and the second never does.
        clipped = [{**decayed, "clip_norm": limit} for limit in (0.1, 100.0)]
        cases += [
            Case(f"optimizer/{name}", "table", MLP, [plain, kept, kept, decayed]),
            Case(f"optimizer/{name}_clipped", "table", MLP, clipped, frozen=["0.bias"]),
        ]
    return cases


def training_cases() -> list[Case]:
    deep = [dense(5), TANH, dense(4), TANH, OUTPUT]
    decayed = [gradient(), train(weight_decay=0.3), train(optimizer=momentum(), keep_state=True)]
    phases = (2, 3, 0.05), (0, 2, 9.0), (3, 6, 0.02), (1, 11, 0.01)
    sets: list[Json | str] = [{"Share": 1}, {"Share": 3}, {"HeldOut": 0}, POOLED, "Pretrain"]
    sets += [{"Whole": "Train"}, {"Whole": "Validation"}, {"Rows": ["Test", [8, 2, 2, 30]]}]
    many = {"Rows": ["Test", [row * row % 37 for row in range(1100)]]}
    one_by_one = [score(metrics=[metric]) for metric in METRICS]
    return [
        Case("frozen/first", "table", deep, decayed, frozen=["0"]),
        Case("frozen/middle", "table", deep, decayed, frozen=["2.weight"]),
        Case("frozen/last", "table", deep, decayed, frozen=["4"]),
        Case(
            "frozen/convolution",
            "images",
            [convolution(2, 3), convolution(2, 3), *HEAD],
            frozen=["1"],
        ),
        Case("batches/phases", "table", MLP, [train(*phases), train(*phases, optimizer=adam())]),
        Case("batches/full", "table", MLP, [gradient(SHARE, 11), train((3, 11, 0.3))]),
        Case("batches/single", "table", MLP, [gradient(SHARE, 1), train((13, 1, 0.05))]),
        Case("batches/sets", "table", [OUTPUT], [train((2, 1, 0.1), samples=it) for it in sets]),
        Case("loss/mse_on_values", "values", MLP, loss="mse"),
        Case("loss/mse_on_labels", "table", MLP, loss="mse"),
        Case("loss/huge_logits", "table", [OUTPUT], start_scale=300),
        Case("metrics/sets", "table", MLP, [score(it) for it in [*sets, many]], start_scale=3),
        Case("metrics/chosen", "table", MLP, [*one_by_one, score(metrics=METRICS[::-1])]),
        Case("metrics/ties", "table", [OUTPUT], [score()], start_scale=0),
    ]


CASES = dense_cases() + image_cases() + other_layer_cases() + sequence_cases()
CASES += optimizer_cases() + training_cases()
