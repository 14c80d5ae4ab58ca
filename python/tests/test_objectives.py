"""Losses, tokens and augmentation on each backend. PyTorch is the reference throughout."""

import functools
import gzip
import itertools

import pytest
import swarm_sim as ss
import torch
from modules import ALONE, Net, assert_same_steps, state_of, trained
from torch import nn
from torch.nn import functional as F
from worlds import MEETINGS

BACKENDS = ["native", "flex", "wgpu"]
LABELS = torch.tensor([0, 1, 2, 2, 2, 2, 1, 2])
SEVERAL = torch.tensor([[0.0, 1, 1], [1, 0, 1], [0, 0, 1], [0, 0, 0]]).repeat(2, 1)
BINARY = {"loss": "binary_cross_entropy"}


def binary(positive, smoothing=0):
    def loss(outputs, y):
        y = F.one_hot(y) if y.dim() == 1 and outputs.shape[1] > 1 else y.view_as(outputs)
        smoothed = y * (1 - smoothing) + smoothing / 2
        return F.binary_cross_entropy_with_logits(
            outputs, smoothed.to(outputs), pos_weight=torch.tensor(positive)
        )

    return loss


def weighted(*weights, **options):
    return lambda outputs, y: F.cross_entropy(outputs, y, outputs.new_tensor(weights), **options)


# The targets, the outputs, the training, and PyTorch's loss.
LOSSES = {
    "smoothed": (
        LABELS,
        3,
        {"label_smoothing": 0.2, "class_weights": [3, 0.5, 1]},
        weighted(3, 0.5, 1, label_smoothing=0.2),
    ),
    "balanced": (LABELS, 3, {"class_weights": "balanced"}, weighted(8 / 3, 8 / 6, 8 / 15)),
    "two_labels": (LABELS // 2, 1, {**BINARY, "class_weights": "balanced"}, binary([3 / 5])),
    "one_against_the_rest": (LABELS, 3, BINARY, binary([1.0, 1, 1])),
    "several_labels": (
        SEVERAL,
        3,
        {**BINARY, "label_smoothing": 0.1, "class_weights": [2, 1, 0.5]},
        binary([2, 1, 0.5], 0.1),
    ),
}


@pytest.mark.parametrize("name", LOSSES)
def test_a_loss_and_its_scores(name):
    torch.manual_seed(0)
    y, outputs, training, loss = LOSSES[name]
    net, x = nn.Sequential(nn.Linear(4, outputs)), torch.randn(8, 4)
    ss.save_model(net, "net.safetensors", (4,))
    settings = {"training": training, "initial_weights.path": "net.safetensors"}
    for backend in BACKENDS:
        task = "regression" if y is SEVERAL else "classification"
        run, ours = trained("linear", x, y, rate=0.5, task=task, set=settings, backend=backend)
        logits = assert_same_steps(ours, net, x, y, rate=0.5, loss=loss)(x)
        if outputs == 1 or y is SEVERAL:
            said = (logits > 0).view_as(y).float()
        else:
            said = logits.argmax(1)
        own, true = (
            it if y is SEVERAL else F.one_hot(it.long(), int(y.max()) + 1) for it in (said, y)
        )
        f1 = (2 * (own * true).sum(0) / (own + true).sum(0)).mean()
        expected = {"loss": loss(logits, y), "accuracy": (said == y).float().mean(), "macro_f1": f1}
        assert run.metrics == pytest.approx(
            {key: it.item() for key, it in expected.items()}, rel=1e-5
        )


@pytest.mark.parametrize("backend", [*BACKENDS, "torch"])
def test_a_token_at_each_step_but_for_padding(backend):
    torch.manual_seed(0)
    members = {
        "words": nn.Embedding(6, 3),
        "body": nn.GRU(3, 4, batch_first=True),
        "out": nn.Linear(4, 6),
    }
    net, tokens = (
        Net(lambda m, x: m.out(m.body(m.words(x))[0]).mT, **members),
        torch.randint(5, (7, 5)),
    )
    x, y = tokens[:, :-1], tokens[:, 1:].clone()
    y[:3, 2:] = -100
    loss = functools.partial(F.cross_entropy, label_smoothing=0.1)
    run, ours = trained(
        net, x, y, rate=0.5, task="tokens", set={"training.label_smoothing": 0.1}, backend=backend
    )
    logits = assert_same_steps(ours, net, x, y, rate=0.5, loss=loss)(x)
    hits = (logits.argmax(1) == y)[y >= 0].float()
    expected = {
        "loss": loss(logits, y),
        "perplexity": F.cross_entropy(logits, y).exp(),
        "accuracy": hits.mean(),
    }
    assert run.metrics == pytest.approx({key: it.item() for key, it in expected.items()}, rel=1e-5)


def test_a_text_is_learned_however_it_was_saved(empty_folder):
    text = "één, twee\n" * 200
    files = {
        "plain": text.encode(),
        "windows": text.replace("\n", "\r\n").encode("utf-16"),
        "packed": gzip.compress(text[:-1].encode()),
    }
    runs = []
    for name, content in files.items():
        (empty_folder / name).write_bytes(content)
        scenario = {
            "topology": {"kind": "star", "devices": 2},
            "data": {"dataset": "text", "path": name, "steps": 19},
            "partition": {"kind": "blocks"},
            "model": {"kind": "char_lstm", "units": 16, "layers": 1},
            "training": {"optimizer": "adam", "learning_rate": 0.05, "batch_size": 8},
            "algorithm": {"kind": "fedavg", "rounds": 10},
        }
        runs.append(ss.run(scenario))
    assert len({run.digest for run in runs}) == 1
    assert runs[0].model("server")["0.weight"].shape == (len(set(text)), 8)
    # Only a sample's first character can leave the next in doubt.
    assert runs[0].metrics["accuracy"] > 0.95 and 1 < runs[0].metrics["perplexity"] < 1.2
    for key, value, problem in [
        ("partition", {"kind": "dirichlet", "alpha": 1}, "a sequence has none"),
        ("model", {"kind": "linear"}, "at each of 19 steps"),
        ("training.loss", "mse", "only cross_entropy"),
        ("data.steps", 5000, "one sample needs 5001"),
    ]:
        with pytest.raises(ss.BadInput, match=problem):
            ss.check(scenario, set={key: value})


CROP, FLIP = {"kind": "crop", "padding": 1}, {"kind": "flip"}
NORMALIZE = {"kind": "normalize", "mean": [0.5, -1], "std": [2, 0.25]}


@pytest.mark.parametrize("steps", [[CROP, FLIP, NORMALIZE], [NORMALIZE, FLIP, CROP]])
def test_each_image_is_one_of_its_crops_and_flips_and_the_same_on_every_backend(steps):
    torch.manual_seed(0)
    image, count = torch.randn(2, 3, 4), 300
    identity = nn.Sequential(nn.Flatten(), nn.Linear(24, 24, bias=False))
    nn.init.eye_(identity[1].weight)

    class Looking(ss.Device):
        def on_start(self, cx):
            whole = cx.layer_part(range(len(cx.model_outline.layers)))
            self.training = cx.forward(whole, self.model, cx.samples()).output
            self.scoring = cx.predict(self.model, cx.samples())

    def seen(backend):
        samples = image.expand(count, -1, -1, -1), torch.rand(count, 24)
        data = ss.Data(samples, samples, channels_last=False)
        settings = {"training.augmentation": steps}
        run = ss.start(
            algorithm=Looking,
            model=identity,
            data=data,
            topology=ALONE,
            set=settings,
            backend=backend,
        )
        run.step_to_end()
        device = run.device(0)
        return [
            torch.tensor(run.numbers(it)).view(count, 2, 3, 4)
            for it in (device.training, device.scoring)
        ]

    def normalized(it):
        return (it - torch.tensor(NORMALIZE["mean"])[:, None, None]) / torch.tensor(
            NORMALIZE["std"]
        )[:, None, None]

    padded = (
        normalized(F.pad(image, [1] * 4)) if steps[0] is CROP else F.pad(normalized(image), [1] * 4)
    )
    crops = torch.stack(
        [padded[:, y : y + 3, x : x + 4] for y, x in itertools.product(range(3), repeat=2)]
    )
    training, scoring = seen("native")
    matches = torch.isclose(training[:, None], torch.cat([crops, crops.flip(3)])).flatten(2).all(2)
    assert matches.any(1).all() and matches.any(0).all()
    torch.testing.assert_close(scoring, normalized(image).expand_as(scoring))
    for backend in ["flex", "wgpu"]:
        torch.testing.assert_close(seen(backend), [training, scoring])


def test_training_sees_the_same_augmented_batches_on_every_backend():
    torch.manual_seed(0)
    x, y = 3 * torch.rand(300, 2, 3, 4) + 1, torch.arange(300) % 3
    net = nn.Sequential(nn.Flatten(), nn.Linear(24, 3))
    settings = {"training.augmentation": [CROP, FLIP, {"kind": "normalize"}]}
    run, native = trained(net, x, y, rate=0.1, set=settings)
    for backend in ["flex", "wgpu", "torch"]:
        torch.testing.assert_close(
            trained(net, x, y, rate=0.1, set=settings, backend=backend)[1], native
        )
    net.load_state_dict(state_of(run))
    scaled = (x - x.mean((0, 2, 3), keepdim=True)) / x.std((0, 2, 3), False, keepdim=True)
    assert run.metrics["loss"] == pytest.approx(F.cross_entropy(net(scaled), y).item(), rel=1e-5)


IMAGES = {"data.shape": [1, 1, 3], "training.augmentation": [FLIP]}


@pytest.mark.parametrize(
    "settings, problem",
    [
        ({"training.class_weights": [1, 2, 3]}, "it has 3, and the model has 2 outputs"),
        ({"training": {"loss": "mse", "label_smoothing": 0.1}}, "does not apply to the loss mse"),
        ({"training": BINARY, "data.task": "regression", "data.classes": None}, "from 0 to 1"),
        ({"training.augmentation": [FLIP]}, "needs images"),
        ({**IMAGES, "training.augmentation": [FLIP, FLIP]}, "listed twice"),
        ({**IMAGES, "training.augmentation": [NORMALIZE]}, "1 channel"),
        (
            {
                **IMAGES,
                "algorithm": {"kind": "pso", "variant": "plain"},
                "training.batch_size": None,
            },
            "would do nothing",
        ),
        ({"groups.odd": {"count": 1, "training": {"label_smoothing": 0.1}}}, "same for all"),
    ],
)
def test_what_cannot_work_is_refused(settings, problem):
    with pytest.raises(ss.BadInput, match=problem):
        ss.check(MEETINGS, algorithm="gossip", set=settings)
