"""Tensors and scalars: their arithmetic, their misuse, and how long they live."""

import copy
import math

import numpy as np
import pytest
import swarm_sim as ss
from worlds import PAIR, numbers, query, start_with


@pytest.mark.parametrize(
    "code, expected",
    [
        ("a + b", [4, -1, 6]),
        ("a - b", [-2, -3, 2]),
        ("a * b", [3, -2, 8]),
        ("b / a", [3, -0.5, 0.5]),
        ("1 + a - 2", [0, -3, 3]),
        ("2 - a", [1, 4, -2]),
        ("np.float64(3) * a / 2", [1.5, -3, 6]),
        ("4 / a", [4, -2, 1]),
        ("a + s", [3, 0, 6]),
        ("s - a", [1, 4, -2]),
        ("s * a / s", [1, -2, 4]),
        ("s / a", [2, -1, 0.5]),
        ("(s * s + 1) / s", [2.5]),
        ("-a", [-1, 2, -4]),
        ("abs(a)", [1, 2, 4]),
        ("a ** 2", [1, 4, 16]),
        ("a @ b", [9]),
        ("sum([a, b, a])", [5, -3, 10]),
        ("a.sign()", [1, -1, 1]),
        ("(a * a).sqrt()", [1, 2, 4]),
        ("b.log().exp()", [3, 1, 2]),
        ("a.clamp(high=2)", [1, -2, 2]),
        ("a.min(b)", [1, -2, 2]),
        ("a.max(b)", [3, 1, 4]),
        ("a.greater(b)", [0, 0, 1]),
        ("a.norm()", [math.sqrt(21)]),
        ("a.sum()", [3]),
        ("a[-1]", [4]),
        ("a[1:]", [-2, 4]),
        ("a[ss.Keys([0, range(2, 3)])]", [1, 4]),
        ("a.put(ss.Keys([1]), b[:1])", [1, 3, 4]),
        ("ss.join([a[:1], b, cx.zeros(1)])", [1, 3, 1, 2, 0]),
        ("ss.mean(it for it in [a, b])", [2, -0.5, 3]),
        ("ss.mean([a, b], [1, 3])", [2.5, 0.25, 2.5]),
        ("ss.mean([a, b], [s, s * 3])", [2.5, 0.25, 2.5]),
        ("ss.combine([(2, a), (-1, b)])", [-1, -5, 6]),
        ("s.if_less(3, a, b)", [1, -2, 4]),
        ("s.if_less(a[0], a, b)", [3, 1, 2]),
        ("s.max(5).min(a[2])", [4]),
        ("a * cx.read(s)", [2, -4, 8]),
        ("copy.deepcopy([a])[0]", [1, -2, 4]),
        ("cx.probabilities(cx.tensor([0, math.log(3)]))", [0.25, 0.75]),
    ],
)
def test_operators_compute_what_they_say(code, expected):
    def hook(cx):
        names = dict(a=cx.tensor([1, -2, 4]), b=cx.tensor(np.array([3, 1, 2])), s=cx.scalar(2))
        return eval(code, dict(names, cx=cx, ss=ss, np=np, copy=copy, math=math))

    assert numbers(hook) == pytest.approx(expected)


@pytest.mark.parametrize(
    "code, error, advice",
    [
        ("bool(loss)", TypeError, r"cx\.read\(scalar\).*if_less"),
        ("float(loss)", TypeError, r"cx\.read"),
        ("loss < 1", TypeError, "if_less"),
        ("loss == 0", TypeError, "if_less"),
        ("min(loss, loss + 1)", TypeError, "if_less"),
        ("loss.item()", TypeError, r"cx\.read"),
        ("f'{loss:.2f}'", TypeError, r"cx\.log"),
        ("model or 1", TypeError, "is None"),
        ("np.asarray(model)", TypeError, r"cx\.call"),
        ("list(model)", TypeError, r"cx\.call"),
        ("cx.train(np.zeros(8))", TypeError, r"cx\.tensor"),
        ("cx.train(model, lr=1)", TypeError, "learning_rate"),
        ("model[8]", IndexError, "8 elements"),
        ("model / 0", ZeroDivisionError, "zero"),
        ("model + model[:2]", ValueError, "8.*2"),
        ("ss.mean([])", ValueError, "."),
        ("cx.send(7, 1)", ValueError, "7"),
        ("cx.set_timer(math.nan)", ValueError, "NaN"),
        ("cx.end_round()", ValueError, r"ss\.Plan\(rounds"),
        ("cx.random().choice({1, 2})", ValueError, "sorted"),
        ("cx", TypeError, "do not keep it"),
    ],
)
def test_a_misuse_says_what_to_do(code, error, advice, capfd):
    def hook(cx):
        model = cx.initial_model()
        return eval(code, dict(cx=cx, ss=ss, np=np, math=math, model=model, loss=cx.loss(model)))

    with pytest.raises(error, match=advice):
        start_with(hook)
    assert "panicked" not in capfd.readouterr().err


def test_a_hook_can_catch_a_misuse_and_go_on():
    def hook(cx):
        with pytest.raises(ValueError):
            cx.tensor([1]) + cx.tensor([1, 2])
        return cx.tensor([5]) + 1

    assert numbers(hook) == [6]


def test_two_parts_give_the_gradient_of_the_whole_model():
    def hook(cx):
        model, samples = cx.initial_model(), cx.samples()[:5]
        last = len(cx.model_outline.layers)
        front, back = cx.layer_part(range(0, 1)), cx.layer_part(range(1, last))
        first = cx.forward(front, front.weights_of(model), samples)
        second = cx.forward(back, back.weights_of(model), first.output)
        of_back, at_cut = cx.backward(second, cx.loss_gradient(second.output, samples.targets()))
        of_front, nothing = cx.backward(first, at_cut)
        assert nothing is None
        return ss.join([of_front, of_back]), cx.gradient(model, samples)

    run = start_with(hook, model={"kind": "mlp", "hidden": [4]})
    in_parts, whole = map(run.numbers, run.device(0).made)
    assert whole.any() and in_parts == pytest.approx(whole, abs=1e-6)


def test_a_step_of_training_is_the_rate_times_the_gradient():
    def hook(cx):
        model, samples = cx.initial_model(), cx.samples()[[0, 3, 4]] + cx.samples()[6:8]
        trained = cx.train(model, samples=samples, batch_size=5, steps=1, learning_rate=0.25)
        assert trained.age_steps == 1
        return model - trained, cx.gradient(model, samples)

    run = start_with(hook)
    change, gradient = map(run.numbers, run.device(0).made)
    assert gradient.any() and change == pytest.approx(gradient / 4, abs=1e-6)


def test_a_stepper_and_a_returned_state_keep_their_momentum():
    def stepped(cx):
        stepper = ss.Stepper(ss.Optimizer("momentum", momentum=0.5), 1)
        weights, gradient = cx.zeros(8), cx.zeros(8) + 1
        for _ in range(2):
            weights = cx.apply_gradient(stepper, weights, gradient, 0)
        return weights

    def trained(cx):
        model, samples = cx.initial_model(), cx.samples()[:5]
        return cx.train_with_state(model, None, samples=samples)[1] - cx.gradient(model, samples)

    assert numbers(stepped) == [-(1 + 1.5)] * 8
    assert numbers(trained, set={"training.optimizer": "momentum"}) == pytest.approx(
        [0] * 8, abs=1e-6
    )


def test_a_handle_or_a_cx_that_was_put_elsewhere_says_so():
    elsewhere = []

    class Hoarder(ss.Device):
        def on_start(self, cx):
            elsewhere.extend([cx, self.model + 1, self.model])
            cx.set_timer(1)

        def on_timer(self, cx, tag):
            with pytest.raises(RuntimeError, match="hook that has ended"):
                elsewhere[0].initial_model()
            with pytest.raises(RuntimeError, match="not in a global"):
                elsewhere[1] + 1
            self.is_checked = True

    run = ss.start(PAIR, algorithm=Hoarder)
    run.step_to_end()
    assert run.device(0).is_checked
    with pytest.raises(RuntimeError, match="only within a device's hooks"):
        elsewhere[2] + 1
    with pytest.raises(RuntimeError, match="another run's"):
        start_with(lambda cx: elsewhere[2] + 1)


class Searched(list):
    """Counts how often it is gone through."""

    count = 0

    def __iter__(self):
        Searched.count += 1
        return super().__iter__()


class Hub(ss.Device):
    """Keeps each of 3,000 tensors from one hook to the last, and then keeps none."""

    def on_start(self, cx):
        self._kept = Searched()
        if cx.id == 0:
            cx.set_timer(0, 1)

    def on_timer(self, cx, tag):
        if tag <= 3000:
            self._kept.append(cx.tensor([tag]))
        elif tag == 3001:
            self.mean, self._kept = ss.mean(self._kept), None
        if tag < 9000:
            cx.set_timer(1, tag + 1)


def test_large_private_attributes_keep_their_handles_but_are_seldom_searched():
    Searched.count = 0
    run = ss.start(PAIR, algorithm=Hub)
    run.step_until(lambda event: getattr(event, "tag", None) == 2000)
    first = run.device(0)._kept[0]
    assert run.numbers(first).tolist() == [1]
    run.step_to_end()
    assert run.numbers(run.device(0).mean).tolist() == pytest.approx([1500.5])
    assert Searched.count < 400
    assert repr(first) == "<Tensor that no device holds>"


def test_attributes_are_the_recorded_state():
    class Note:
        def __init__(self):
            self.text, self._secret = "é", 1

    class Keeper(ss.Device):
        def on_start(self, cx):
            self.seen, self.note, self._hidden = {"b", "a"}, Note(), [self.model * 2]
            self.by_peer, self.array, self.file = {(1, 2): None}, np.arange(2), open

    run = ss.run(PAIR, algorithm=Keeper)
    assert query(f"SELECT state FROM states WHERE run = {run.id} ORDER BY change DESC")[0][0] == (
        '{"model":"#0","seen":["a","b"],"note":{"text":"é"},"by_peer":{"[1,2]":null},'
        '"array":[0,1],"file":"<builtin_function_or_method>"}'
    )
