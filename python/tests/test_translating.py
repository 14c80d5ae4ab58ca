"""PyTorch modules on the engine's kernels. PyTorch is the reference throughout."""

import copy
import json
import math

import numpy as np
import peft
import pytest
import swarm_sim as ss
import torch
import torchvision
import transformers
from modules import Net, assert_same_steps, mlp, state_of, trained
from torch import nn
from torch.nn import functional as F
from worlds import LEARNING, MEETINGS, Gossip, numbers, query

LABELS = 3


def head(features):
    return nn.Linear(features, LABELS)


def encoder(**options):
    block = nn.TransformerEncoderLayer(8, 2, 12, dropout=0, **options)
    return nn.TransformerEncoder(block, 2, enable_nested_tensor=False)


def language_model():
    def forward(m, tokens):
        x = m.words(tokens) + m.places(torch.arange(tokens.shape[1]))
        q, k, v = (it.view(len(x), -1, 2, 4).transpose(1, 2) for it in m.qkv(x).split(8, dim=2))
        scores = (q @ k.mT / 2).masked_fill(m.seen[:5, :5] == 0, -math.inf)
        x = x + (scores.softmax(-1) @ v).transpose(1, 2).reshape_as(x)
        return m.out(F.gelu(m.norm(x), approximate="tanh")[:, -1])

    net = Net(forward, words=nn.Embedding(LABELS, 8), places=nn.Embedding(9, 8))
    net.qkv, net.norm, net.out = nn.Linear(8, 24), nn.RMSNorm(8), nn.Linear(8, LABELS, bias=False)
    net.out.weight = net.words.weight
    net.register_buffer("seen", torch.ones(9, 9).tril())
    return net


def adapted():
    net = Net(lambda m, x: m.base(x) + 2 * (x @ m.a.T @ m.b.T), base=head(6).requires_grad_(False))
    net.a, net.b = nn.Parameter(torch.randn(2, 6)), nn.Parameter(torch.zeros(LABELS, 2))
    return net


def inception(m, x):
    x = torch.cat([m.wide(x), m.gaps(x), F.avg_pool2d(x, 3, 1, 1)], 1)
    x = F.hardswish(m.norm(x)) * m.gate(x.mean((2, 3)))[:, :, None, None].sigmoid()
    return F.log_softmax(m.out(F.adaptive_max_pool2d(m.groups(x), 1).flatten(1)), 1)


IMAGE, TOKENS = (3, 32, 32), (5,)
# Each has the shape of a sample, and makes its module.
MODULES = {
    "resnet18": (IMAGE, lambda: torchvision.models.resnet18(num_classes=LABELS)),
    "mobilenet_v2": (IMAGE, lambda: torchvision.models.mobilenet_v2(num_classes=LABELS, dropout=0)),
    "encoder": (
        (5, 8),
        lambda: Net(
            lambda m, x: m.out(m.body(x).mean(1)), body=encoder(batch_first=True), out=head(8)
        ),
    ),
    "causal_encoder": (
        (5, 8),
        lambda: Net(
            lambda m, x: m.out(m.body(x.transpose(0, 1), torch.ones(5, 5).triu(1).bool())[-1]),
            body=encoder(norm_first=True, activation="gelu"),
            out=head(8),
        ),
    ),
    "padded_encoder": (
        TOKENS,
        lambda: Net(
            lambda m, x: m.out(m.body(m.words(x), src_key_padding_mask=x == 0)[:, 0]),
            words=nn.Embedding(LABELS, 8, padding_idx=0),
            body=encoder(batch_first=True),
            out=head(8),
        ),
    ),
    "class_token": (
        (5, 8),
        lambda: Net(
            lambda m, x: m.out(m.attend(m.token.expand(len(x), -1, -1), x, x)[0].squeeze(1)),
            token=nn.Parameter(torch.randn(1, 1, 8)),
            attend=nn.MultiheadAttention(8, 2, batch_first=True),
            out=head(8),
        ),
    ),
    "lstm": (
        TOKENS,
        lambda: Net(
            lambda m, x: m.out(m.body(m.words(x.long()))[0][:, -1]),
            words=nn.Embedding(LABELS, 4),
            body=nn.LSTM(4, 6, 2, batch_first=True),
            out=head(6),
        ),
    ),
    "gru": (
        (5, 4),
        lambda: Net(
            lambda m, x: m.out(m.body(x.permute(1, 0, 2))[1][-1]), body=nn.GRU(4, 6, 2), out=head(6)
        ),
    ),
    "language_model": (TOKENS, language_model),
    "lora": ((6,), adapted),
    "inception": (
        (2, 6, 5),
        lambda: Net(
            inception,
            wide=nn.Conv2d(2, 3, (1, 3), padding="same"),
            gaps=nn.Conv2d(2, 3, 3, padding=2, dilation=2),
            norm=nn.GroupNorm(2, 8, affine=False),
            gate=nn.Linear(8, 8),
            groups=nn.Conv2d(8, 4, 2, groups=2),
            out=head(4),
        ),
    ),
    "signal": (
        (2, 9),
        lambda: Net(
            lambda m, x: m.out(m.body(x).max(2).values),
            body=nn.Sequential(
                nn.Conv1d(2, 4, 3), nn.BatchNorm1d(4, eps=0.1), nn.ReLU6(), nn.MaxPool1d(2)
            ),
            out=head(4),
        ),
    ),
    "winograd": (
        (16, 9, 12),
        lambda: nn.Sequential(
            nn.Conv2d(16, 32, 5, padding=(1, 3)),
            nn.GroupNorm(2, 32),
            nn.Tanh(),
            nn.Conv2d(32, 16, 3, padding=(0, 2)),
            nn.GroupNorm(1, 16),
            nn.Tanh(),
            nn.Conv2d(16, 48, 3, padding=1, bias=False),
            nn.BatchNorm2d(48),
            nn.ReLU(),
            nn.Flatten(),
            head(48 * 5 * 16),
        ),
    ),
    "one_layer_twice": (
        (LABELS,),
        lambda: Net(lambda m, x: m.out(m.out(x).tanh()) / x.exp().sum(1, True), out=head(LABELS)),
    ),
}


def samples(shape, count=9):
    if shape == TOKENS:
        tokens = torch.randint(LABELS, (count, *shape))
        return tokens.index_fill(1, torch.tensor(0), 1)
    return torch.randn(count, *shape)


@pytest.mark.parametrize("name", MODULES)
def test_a_module_takes_pytorchs_steps_and_loads_back_strictly(name):
    torch.manual_seed(1)
    shape, make = MODULES[name]
    net, x, y = make(), samples(shape), torch.arange(9) % LABELS
    # In a deep network, one ReLU that rounding flips moves every earlier gradient by a fortieth.
    start, (steps, within) = (
        copy.deepcopy(net.state_dict()),
        (1, 0.08) if shape == IMAGE else (3, 1e-3),
    )
    run, ours = trained(net, x, y, steps)
    assert run.backend == "native"
    assert all(torch.equal(it, start[key]) for key, it in net.state_dict().items())
    loss = F.cross_entropy(assert_same_steps(ours, net, x, y, steps, within=within)(x), y)
    assert run.metrics["loss"] == pytest.approx(loss.item(), rel=1e-4)


def test_a_sequential_gives_the_digest_of_the_same_layers_in_a_scenario(python):
    net = mlp()
    translated = ss.run(MEETINGS, algorithm=Gossip, model=net)
    ss.save_model(net, "net.safetensors", (3,))
    layers = {"kind": "mlp", "hidden": [4], "dropout": 0.3}
    start = {"initial_weights.path": "net.safetensors"}
    assert ss.run(MEETINGS, algorithm="gossip", model=layers, set=start).digest == translated.digest

    named = {
        **MEETINGS,
        "algorithm": {"kind": "gossip"},
        "model": {"kind": "graph", "path": "net.safetensors"},
    }
    with open("scenario.json", "w") as file:
        json.dump(named, file)
    printed = python("-m", "swarm_sim", "run", "scenario.json", "--json").stdout
    assert json.loads(printed)["digest"] == translated.digest


def test_it_works_with_workers_resumes_sweeps_and_pipelines(worker):
    net = mlp()
    whole = ss.run(MEETINGS, algorithm=Gossip, model=net, threads=0, workers=[worker()])
    stopped = ss.run(MEETINGS, algorithm=Gossip, model=net, on_evaluation=lambda it: it.number == 3)
    assert ss.resume(stopped).digest == whole.digest
    assert np.array_equal(
        whole.model(1, at=20)["0.bias"], stopped.reload().model(1, at=20)["0.bias"]
    )

    def runs_after_a_sweep():
        ss.sweep(MEETINGS, algorithm="local", model=net, db="sweep.db")
        return len(query("SELECT id FROM runs", "sweep.db"))

    assert [runs_after_a_sweep(), runs_after_a_sweep()] == [1, 1]
    net[0].bias.data += 1
    assert runs_after_a_sweep() == 2

    line = {"topology": {"kind": "line", "devices": 2}, "settings": {"rounds": 30}}
    assert ss.run(MEETINGS, algorithm="pipeline", model=net, **line).metrics["accuracy"] > 0.8


@pytest.mark.parametrize("backend", ["native", "flex", "wgpu", "torch"])
def test_a_frozen_base_is_in_no_model_and_no_message(backend):
    net = mlp()
    net[0].requires_grad_(False)
    run = ss.run(
        MEETINGS, algorithm="gossip", model=net, set={"pretrain.fraction": 0.2}, backend=backend
    )
    assert run.backend == backend and run.metrics["accuracy"] > 0.8
    assert query("SELECT DISTINCT bits FROM messages") == [(32 * (4 * 2 + 2),)]
    assert torch.equal(state_of(run, at=30)["0.weight"], net[0].weight)


def test_a_base_reaches_workers_and_exports_and_is_never_replaced(worker, python):
    net = mlp()
    net[0].requires_grad_(False)
    options = {"algorithm": "gossip", "model": ss.save_model(net, "net.safetensors", (3,))}
    own = {"initial_weights.independent": True}
    run = ss.run(MEETINGS, set=own, **options)
    assert ss.run(MEETINGS, set=own, threads=0, workers=[worker()], **options).digest == run.digest
    assert ss.check(MEETINGS, **options)["weights"] == 4 * 2 + 2
    python("-m", "swarm_sim", "export", "1", "--device=0", "--model=end.safetensors")
    start = {"initial_weights.path": "end.safetensors"}
    ss.check(MEETINGS, set=start, **options)

    net[0].bias.data += 1
    ss.save_model(net, "net.safetensors", (3,))
    with pytest.raises(ss.BadInput, match="`0.bias` differs"):
        ss.check(MEETINGS, set=start, **options)
    with pytest.raises(ss.BadInput, match="has changed"):
        run.model(0)


def test_lora_adapters_on_a_hugging_face_model_take_pytorchs_steps():
    torch.manual_seed(1)
    sizes = {"vocab_size": 20, "n_positions": 8, "n_embd": 8, "n_layer": 1, "n_head": 2}
    config = transformers.GPT2Config(**sizes, resid_pdrop=0, embd_pdrop=0, attn_pdrop=0)
    adapters = peft.LoraConfig(
        r=2, target_modules=["c_attn"], fan_in_fan_out=True, init_lora_weights=False
    )
    net, tokens = (
        peft.get_peft_model(transformers.GPT2LMHeadModel(config), adapters),
        torch.randint(17, (9, 7)),
    )
    x, y = tokens[:, :-1], tokens[:, 1:]
    run, ours = trained(net, x, y, rate=1, task="tokens")
    assert run.backend == "native"
    assert_same_steps(
        ours, net, x, y, rate=1, loss=lambda out, y: F.cross_entropy(out.logits.mT, y)
    )


@pytest.mark.parametrize("backend", ["native", "torch"])
def test_a_device_finds_tensors_by_name(backend):
    def second_layer(cx):
        outline = cx.model_outline
        assert [(it.names, it.shape) for it in outline.tensors[2:]] == [
            (["3.weight"], [2, 4]),
            (["3.bias"], [2]),
        ]
        assert outline.keys("3").runs() == [range(16, 26)]
        with pytest.raises(KeyError, match="the layers with weights are 0, 3"):
            outline.keys("2")
        return cx.initial_model()[outline.keys("3.bias")]

    assert numbers(second_layer, model=mlp(), backend=backend) == mlp()[3].bias.tolist()


def through_a_view(m, x):
    x = m.out(x)
    x[:, :1].mul_(2)
    return x


@pytest.mark.parametrize(
    "forward, text",
    [
        (lambda m, x: m.out(x.cumsum(1)), "cumsum in forward is no known operation"),
        (lambda m, x: m.out(x - x.mean(0)), "mean in forward goes across the samples"),
        (lambda m, x: m.out(x + torch.randn_like(x)), "randn_like"),
        (lambda m, x: m.out(x if x.sum() > 0 else -x), "torch.export cannot follow"),
        (lambda m, x: m.out(x) * (2 if m.training else 1), "differs from PyTorch in its outputs"),
        (lambda m, x: m.out(x) / len(x), "differs from PyTorch"),
        (through_a_view, "differs from PyTorch"),
        (lambda m, x: m.out(x)[:, :1], r"shape \[11, 1\].*\[samples, 2\]"),
        (lambda m, x: (m.out(x), x), "returns a tuple"),
    ],
)
def test_what_cannot_be_translated_is_named(forward, text):
    with pytest.raises(ss.BadInput, match=text):
        ss.check(
            MEETINGS, algorithm="gossip", model=Net(forward, out=nn.Linear(3, 2)), backend="native"
        )


def test_a_damaged_file_is_refused_and_never_run():
    ss.save_model(mlp(), "net.safetensors", (3,))
    with open("net.safetensors", "rb") as file:
        whole = file.read()
    for old, new, text in [
        (whole[40:], b"", "not a whole file"),
        (b'\\"format\\": 1', b'\\"format\\": 2', "upgrade"),
        (b'\\"inputs\\": [1]', b'\\"inputs\\": [7]', "wrong inputs"),
        (b'\\"shape\\": [2, 4]', b'\\"shape\\": [4, 2]', "fits its input"),
        (b'\\"input\\": [3]', b'\\"input\\": [4]', r"samples of shape \[4\]"),
    ]:
        with open("net.safetensors", "wb") as file:
            file.write(whole.replace(old, new))
        with pytest.raises(ss.BadInput, match=text):
            ss.check(
                MEETINGS, algorithm="gossip", model={"kind": "graph", "path": "net.safetensors"}
            )


def test_a_padding_row_that_the_output_layer_shares_takes_pytorchs_steps():
    torch.manual_seed(0)
    words, out = nn.Embedding(LABELS, 4, padding_idx=0), nn.Linear(4, LABELS, bias=False)
    net, out.weight = (
        Net(lambda m, x: m.out(m.words(x).mean(1)), words=words, out=out),
        words.weight,
    )
    x, y = torch.randint(LABELS, (9, 5)), torch.arange(9) % LABELS
    run, ours = trained(net, x, y, rate=0.5, backend="native")
    assert_same_steps(ours, net, x, y, rate=0.5)
    assert ours["words.weight"][0].abs().min() > 0


def test_a_batch_normalisation_that_stays_in_inference_or_is_unused_is_in_the_model():
    class Frozen(nn.BatchNorm1d):
        def train(self, mode=True):
            return super().train(False)

    torch.manual_seed(0)
    members = dict(norm=Frozen(6), unused=nn.BatchNorm1d(2), out=head(6))
    net, x, y = Net(lambda m, x: m.out(m.norm(x)), **members), samples((6,)), torch.arange(9) % 3
    assert_same_steps(trained(net, x, y)[1], net, x, y)


def test_a_hook_on_a_parameter_is_refused():
    net = head(6)
    net.weight.register_hook(lambda gradient: 0 * gradient)
    with pytest.raises(ss.BadInput, match="weight has a hook"):
        trained(net, samples((6,)), torch.arange(9) % LABELS)


def test_variants_take_modules_and_graphs_as_a_run_does():
    given = {"model": mlp(), "topology": {"kind": "ring", "devices": 3}, "algorithm": "gossip"}
    scenario, rounds = {**LEARNING, "algorithm": {"kind": "local"}}, {"algorithm.rounds": 2}
    sweep = ss.sweep(scenario, variants={"mine": given | rounds})
    assert sweep.runs[0].digest == ss.run(scenario, set=rounds, **given).digest
