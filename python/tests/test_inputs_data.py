"""Samples from memory. The reference is always the plain file, written by another library."""

import json
import re
import tracemalloc
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import swarm_sim as ss
import torch
from inputs import COLUMNS, SCENARIO, X, Y, digest, kept, npz, rows, shares
from PIL import Image
from swarm_sim import _inputs
from torch.utils.data import DataLoader, Dataset, IterableDataset, Subset, TensorDataset

FRAME = pd.DataFrame(COLUMNS)
WORDS = np.array(["no, thanks", 'sí "yes"'])[Y]
IMAGES = np.random.default_rng(1).integers(0, 256, (40, 6, 5, 3), np.uint8)


class Indexed(Dataset):
    def __init__(self, sample):
        self.sample = sample

    def __len__(self):
        return len(X)

    def __getitem__(self, at):
        return self.sample(at)


class Stream(IterableDataset):
    def __iter__(self):
        return zip(torch.tensor(X), Y.tolist())


class SizedStream(Stream):
    def __len__(self):
        return len(X)


def in_one_buffer():
    buffer = torch.zeros(3)
    return Indexed(lambda at: (buffer.copy_(torch.tensor(X[at])), Y[at]))


def parquet():
    FRAME.set_index(np.arange(40)[::-1] ** 2).to_parquet("samples.parquet")
    return Path("samples.parquet")


def backwards(columns):
    return datasets.Dataset.from_dict({name: values[::-1] for name, values in columns.items()})


CONTAINERS = {
    "arrays": lambda: (X, Y),
    "lists": lambda: (X.tolist(), Y.tolist()),
    "Fortran order": lambda: (np.asfortranarray(X), Y),
    "strided": lambda: (np.repeat(X, 2, axis=1)[:, ::2], np.repeat(Y, 2)[::2]),
    "big-endian": lambda: (X.astype(">f4"), Y.astype(">i2")),
    "half floats, bools": lambda: (X.astype(np.float16), Y.astype(bool)),
    "float labels": lambda: (X, Y.astype(float)),
    "objects": lambda: (X.astype(object), Y.astype(object)),
    "records": lambda: FRAME.to_records(index=False),
    "columns": lambda: COLUMNS,
    "pairs": lambda: list(zip(X, Y)),
    "dicts": lambda: FRAME.to_dict("records"),
    "pandas": lambda: FRAME,
    "pandas pair": lambda: (FRAME[["a", "b", "c"]], FRAME["label"]),
    "pandas pair with the label left in": lambda: (FRAME, FRAME["label"]),
    "pandas index": lambda: FRAME.set_index(pd.Index(np.arange(40)[::-1], name="patient")),
    "pandas row numbers": lambda: FRAME.reset_index(),
    "pandas counter": lambda: FRAME.assign(nr=FRAME.index + 100),
    "pandas joined": lambda: FRAME.assign(id=FRAME.index % 20),
    "pandas nullable": lambda: FRAME.convert_dtypes(),
    "pandas on Arrow": lambda: FRAME.convert_dtypes(dtype_backend="pyarrow"),
    "pandas category": lambda: FRAME.astype({"label": "category"}),
    "pandas vectors": lambda: pd.DataFrame({"x": list(X), "label": Y}),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "polars lazy": lambda: pl.LazyFrame(COLUMNS),
    "polars arrays": lambda: pl.DataFrame({"x": X, "label": Y}),
    "polars lists": lambda: pl.DataFrame({"x": X.tolist(), "label": Y}),
    "Arrow": lambda: pa.table(COLUMNS),
    "Arrow chunks": lambda: pa.concat_tables([pa.table(COLUMNS)[:7], pa.table(COLUMNS)[7:]]),
    "Arrow reader": lambda: pa.table(COLUMNS).to_reader(),
    "Arrow sliced lists": lambda: pa.table({"x": [[9.0] * 3, *X.tolist()], "y": [0, *Y]})[1:],
    "Parquet": parquet,
    "tensors with gradients": lambda: (torch.tensor(X, requires_grad=True), torch.tensor(Y)),
    "bfloat16": lambda: (torch.tensor(X).bfloat16(), torch.tensor(Y)),
    "sparse": lambda: (torch.tensor(X).to_sparse(), Y),
    "TensorDataset": lambda: TensorDataset(torch.tensor(X), torch.tensor(Y)),
    "Subset": lambda: Subset(Indexed(lambda at: (X[-1 - at], Y[-1 - at])), range(39, -1, -1)),
    "Dataset of dicts": lambda: Indexed(lambda at: {"x": torch.tensor(X[at]), "label": Y[at]}),
    "Dataset with one buffer": in_one_buffer,
    "IterableDataset": SizedStream,
    "Hugging Face": lambda: datasets.Dataset.from_dict(COLUMNS),
    "Hugging Face selected": lambda: backwards(COLUMNS).select(range(39, -1, -1)),
    "Hugging Face as torch": lambda: datasets.Dataset.from_dict({"x": X, "y": Y}).with_format(
        "torch"
    ),
    "Hugging Face transformed": lambda: datasets.Dataset.from_dict(
        {"x": 2 * X, "y": Y}
    ).with_transform(lambda batch: {"x": np.array(batch["x"]) / 2, "y": batch["y"]}),
}


def refused(text, data, **sections):
    with pytest.raises(ss.BadInput, match=re.escape(text)) as caught:
        ss.check(SCENARIO, data=data(), **sections)
    assert not re.search(r"[0-9a-f]{32}", str(caught.value))


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_digest_of_the_plain_file(container):
    assert digest(data=ss.Data(CONTAINERS[container]())) == digest(data=npz(x=X, y=Y))


def test_the_digest_notices_one_changed_value():
    changed = X.copy()
    changed[:, 2] += np.eye(40)[3] / 8
    assert digest(data=ss.Data((changed, Y), (X, Y))) != digest(data=ss.Data((X, Y), (X, Y)))


def test_any_floats_give_the_digest_of_their_csv_file():
    frame = FRAME.assign(a=np.random.default_rng(2).normal(size=40), label=WORDS)
    frame.to_csv("plain.csv")
    assert (
        digest(data=frame)
        == digest(data="plain.csv")
        == digest(data=ss.Data(frame, missing="drop"))
    )


def test_given_splits_are_those_of_the_archive():
    parts = {"train": slice(20), "val": slice(20, 30), "test": slice(30, 40)}
    file = npz(**{f"{n}_{s}": it[at] for s, at in parts.items() for n, it in [("x", X), ("y", Y)]})
    data = ss.Data(FRAME[:20], FRAME[30:][["label", "c", "b", "a"]], FRAME[20:30])
    for on in ("test", "validation"):
        assert digest(data=data, set={"evaluation.on": on}) == digest(
            data=file, set={"evaluation.on": on}
        )


def test_settings_are_those_of_the_section():
    settings = dict(standardize=True, test_fraction=0.5, seed=4, task="regression")
    assert digest(data=ss.Data((X, Y), **settings)) == digest(data=npz(x=X, y=Y) | settings)
    refused("standardize", lambda: ss.Data((X, Y), standardise=True))


def test_several_label_columns_are_a_regression():
    data = ss.Data(FRAME, label=["b", "c"], features="a")
    assert digest(data=data) == digest(data=npz(x=X[:, :1], y=X[:, 1:]))


@pytest.mark.parametrize(
    "labels",
    [
        lambda: WORDS,
        lambda: np.char.encode(WORDS, "utf-8"),
        lambda: pd.Series(pd.Categorical(WORDS, sorted({*WORDS, "unused"}, reverse=True))),
        lambda: pd.Series(WORDS, dtype="string"),
        lambda: pl.Series(WORDS).cast(pl.Categorical),
        lambda: pa.array(WORDS).dictionary_encode(),
    ],
)
def test_text_labels_keep_their_names(labels):
    assert digest(data=(X, labels())) == digest(data=npz(x=X, y=WORDS))
    ss.run(SCENARIO, data=(X, labels()), dry_run=True)
    assert rows("SELECT name FROM labels") == [("no, thanks",), ('sí "yes"',)]


def test_categories_of_numbers_are_classes():
    labels = pd.Series(np.array([0.5, 2.5])[Y], dtype="category")
    assert "accuracy" in digest(data=(X, labels))[1]
    assert "accuracy" not in digest(data=(X, labels.astype(float)))[1]


def hugging_face_images():
    features = datasets.Features(image=datasets.Image(), label=datasets.ClassLabel(2))
    images = [Image.fromarray(image) for image in IMAGES]
    return datasets.Dataset.from_dict({"image": images, "label": Y}, features)


@pytest.mark.parametrize(
    "data",
    [
        lambda: ss.Data((IMAGES, Y)),
        lambda: ss.Data((torch.tensor(IMAGES).permute(0, 3, 1, 2), Y)),
        lambda: ss.Data((IMAGES.tolist(), Y), pixels=True),
        lambda: ss.Data(Indexed(lambda at: (Image.fromarray(IMAGES[at]), Y[at]))),
        lambda: ss.Data(hugging_face_images()),
        lambda: ss.Data(
            pa.table({"x": pa.FixedShapeTensorArray.from_numpy_ndarray(IMAGES), "y": Y})
        ),
    ],
)
def test_images_are_pixels_with_their_channels_first(data):
    plain = npz(x=IMAGES.transpose(0, 3, 1, 2), y=Y) | {"pixels": True, "channels_last": False}
    assert digest(data=data()) == digest(data=plain)


def test_a_palette_gives_colours():
    images = [Image.fromarray(image).quantize(8) for image in IMAGES]
    colours = [np.reshape(it.getpalette(), (-1, 3))[np.asarray(it)] for it in images]
    assert digest(data=(images, Y)) == digest(data=npz(x=np.uint8(colours), y=Y))


def test_columns_of_bytes_are_no_pixels():
    values = np.where(X > 0, 255, 3).astype(np.uint8)
    frame = pd.DataFrame(values).assign(label=Y)
    assert digest(data=frame) == digest(data=npz(x=values.astype(float), y=Y))


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas, pa.table])
def test_categories_and_gaps_are_read_as_in_the_csv_file(library):
    frame = FRAME.assign(
        a=FRAME.a.where(FRAME.index % 7 > 0) / 3,
        b=pd.array([None, *range(20), *range(19)], "Int64"),
        c=pd.array([True, None, False, True] * 10, "boolean"),
        town=["Łódź, PL", '5" disk', None, "#1"] * 10,
        label=WORDS,
    )
    frame.to_csv("plain.csv", index=False)
    settings = dict(categorical=["town"], missing="mean", standardize=True)
    file = {"dataset": "table", "path": "plain.csv", "target": "label", **settings}
    assert digest(data=ss.Data(library(frame), **settings)) == digest(data=file)


def test_a_gap_in_an_array_is_filled_by_the_policy():
    gaps = np.ma.masked_array(X, np.eye(40, 3))
    filled = ss.Data((gaps, Y), missing="zero")
    assert digest(data=filled) == digest(data=npz(x=gaps.filled(0), y=Y))


def test_numbers_can_name_columns():
    frame = pd.DataFrame(np.c_[Y, X[:, ::-1]])
    data = ss.Data(frame, label=0, features=[3, 2, 1], missing="drop")
    assert digest(data=data) == digest(data=npz(x=X, y=Y))


def test_a_last_row_called_total_is_a_sample():
    frame = pd.DataFrame({"kind": ["part"] * 39 + ["total"], **COLUMNS})
    held = shares(data=ss.Data(frame, frame, categorical="kind"))
    assert sorted(sum(held.values(), [])) == list(range(40))


def test_a_time_series_is_ordered_by_its_index_across_a_change_of_the_clocks():
    times = pd.date_range("2024-10-27 00:00", periods=40, freq="20min", tz="Europe/Berlin")
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1]}, times.rename("when"))
    frame.to_csv("plain.csv", index=False)
    settings = dict(window_rows=3, horizon_rows=1)
    file = {"dataset": "table", "path": "plain.csv", "target": "b", **settings}
    data = ss.Data(frame[::-1], label="b", time="when", **settings)
    assert digest(data=data) == digest(data=file)


def leaf(users):
    samples = {user: {"x": X[at].tolist(), "y": Y[at].tolist()} for user, at in users.items()}
    counts = [len(it["y"]) for it in samples.values()]
    return {"users": list(users), "num_samples": counts, "user_data": samples}


def test_leaf_gives_each_user_its_samples(write):
    write("leaf/train/0.json", json.dumps(leaf({"f2": slice(0, 10), "idle": slice(0)})))
    write("leaf/train/1.json", json.dumps(leaf({"f1": slice(10, 14), "f3": slice(14, 30)})))
    write("leaf/test/0.json", json.dumps(leaf({"f1": slice(30, 35), "f2": slice(35, 40)})))
    lists = [range(10, 14), range(10), range(14, 30)]
    file = npz(x_train=X[:30], y_train=Y[:30], x_test=X[30:], y_test=Y[30:])
    assert digest(data=Path("leaf")) == digest(data=file, partition=lists)
    pooled = ss.Data.from_leaf("leaf/train", "leaf/test/0.json", by_user=False)
    assert digest(data=pooled) == digest(data=file)


def with_value(value, row=5):
    changed = X.copy()
    changed[row, 1] = value
    return changed


def noisy():
    return Indexed(lambda at: (torch.tensor(X[at]) + torch.rand(3), Y[at]))


LEAF = leaf({"ann": slice(40)})
TEXT_LEAF = {"user_data": {"ann": {"x": ["to be"], "y": ["o"]}}}
GAP = [1] * 5 + [None] * 35


@pytest.mark.parametrize(
    "text, data",
    [
        ("data.train, features, row 5: value 1 is missing", lambda: (with_value(np.nan), Y)),
        (
            "data.test, features, row 5: value 1 is inf",
            lambda: ss.Data((X, Y), (with_value(np.inf), Y)),
        ),
        ("row 5: value 1 is 1e+300", lambda: (with_value(1e300), Y)),
        ("data.train, row 5: in column", lambda: ss.Data((with_value(np.inf), Y), missing="mean")),
        ("column 'b', row 5: the value is missing", lambda: FRAME.assign(b=pd.array(GAP, "Int8"))),
        ("column 'b', row 5: the value is missing", lambda: pl.DataFrame(COLUMNS | {"b": GAP})),
        ("column 'b', row 5: the value is missing", lambda: pa.table(COLUMNS | {"b": GAP})),
        ("row 0: value 1 is missing", lambda: pa.table({"x": [[1, None]] * 40, "y": Y})),
        ("labels, row 39: the value is missing", lambda: (X, [*WORDS[:39], None])),
        ("labels, row 39: the value is missing", lambda: (X, pd.Series([*WORDS[:39], None]))),
        ("labels, row 5: the value is missing", lambda: (X, pd.Series(GAP, dtype="category"))),
        ("labels: it has 39 rows, and data.train, features has 40", lambda: (X, Y[1:])),
        ("data.owner: it has 2 rows", lambda: ss.Data((X, Y), owner=[0, 1])),
        ("row 1: its shape is (1,)", lambda: ([[1, 2], [3]], [0, 1])),
        ("there are no samples", lambda: (X[:0], Y[:0])),
        ("complex128 is no real number", lambda: (X * 1j, Y)),
        ("the tuple has 3 parts", lambda: (X, Y, Y)),
        ("give a tuple of two arrays", lambda: [X, Y]),
        ("give a tuple of two arrays", lambda: [[[1], [2]], [0, 1]]),
        ("give (features, labels)", lambda: X),
        ("1 and '1' would be one", lambda: (X, [1, "1"] * 20)),
        ("'1' and '1.0' would be read as one", lambda: (X, ["1", "1.0"] * 20)),
        ("'7' and '007' would be", lambda: ss.Data((X, ["7", "007"] * 20), missing="drop")),
        ("'None' would count as missing", lambda: ss.Data((X, ["1", "None"] * 20), missing="drop")),
        ("may be pixels", lambda: ss.Data((IMAGES.reshape(40, -1), Y), missing="drop")),
        ("would lose its last digits", lambda: (X, Y + 2**60)),
        ("data.test: a sample has the shape (2,)", lambda: ss.Data((X, Y), (X[:, :2], Y))),
        (
            "a sample is uint8, and in training float64",
            lambda: ss.Data((IMAGES / 255, Y), (IMAGES, Y)),
        ),
        ("a label is text", lambda: ss.Data((X, Y), (X, WORDS))),
        ("pixels are whole numbers", lambda: ss.Data((IMAGES / 255, Y), pixels=True)),
        ("column 'town': it holds text", lambda: FRAME.assign(town="12")),
        ("column 'zip': it holds categories", lambda: FRAME.assign(zip=pd.Categorical(Y))),
        ("column 'day': times are no features", lambda: FRAME.assign(day=pd.Timestamp(0))),
        (
            "row 0: 'NA' would count as missing",
            lambda: ss.Data(FRAME.assign(c="NA"), categorical="c"),
        ),
        ("which column to predict", lambda: FRAME.rename(columns={"label": "outcome"})),
        ("there is no column 'lable'; choose from 'a'", lambda: ss.Data(FRAME, label="lable")),
        ("data.ignore: there is no column 'd'", lambda: ss.Data(FRAME, ignore="d")),
        ("'label' is the label", lambda: ss.Data(FRAME, features=["a", "label"])),
        ("data.test: there is no column 'a'", lambda: ss.Data(FRAME, FRAME.drop(columns="a"))),
        ("2 columns are called 'a'", lambda: FRAME.set_axis(["a", "a", "c", "label"], axis=1)),
        ("in another order", lambda: (FRAME[["a"]][::-1], FRAME.label)),
        ("an array has no columns", lambda: ss.Data((X, Y), owner="clinic")),
        ("an array has no columns", lambda: ss.Data((X, Y), owner=0)),
        ("the pair has its labels", lambda: ss.Data((X, Y), label="y")),
        ("give validation_fraction=", lambda: ss.Data(FRAME, validation=FRAME, missing="drop")),
        ("move random transforms", noisy),
        ("might never end", Stream),
        ("might never end", lambda: datasets.Dataset.from_dict(COLUMNS).to_iterable_dataset()),
        ("give its .dataset", lambda: DataLoader(noisy())),
        ("several splits", lambda: datasets.DatasetDict(train=backwards(COLUMNS))),
        (
            "-1 stands for no label",
            lambda: backwards({"x": X, "y": Y - 1}).cast_column("y", datasets.ClassLabel(2)),
        ),
        ("there is no none.parquet", lambda: "none.parquet"),
        ("num_samples says 3", lambda: ss.Data.from_leaf(LEAF | {"num_samples": [3]})),
        ("do not name the same users", lambda: ss.Data.from_leaf(LEAF | {"users": ["bob"]})),
        ("user 'ann': the samples are text", lambda: ss.Data.from_leaf(TEXT_LEAF)),
        ("cannot be read as JSON", lambda: "none.json"),
    ],
)
def test_bad_samples_are_refused_with_their_place(text, data):
    refused(text, data)


def test_equal_samples_are_kept_once_whatever_their_container():
    ss.run(SCENARIO, data=FRAME, dry_run=True)
    [file] = kept()
    before = file.stat()
    for container in ("Fortran order", "big-endian", "polars", "TensorDataset", "Hugging Face"):
        ss.run(SCENARIO, data=CONTAINERS[container](), dry_run=True)
    assert kept() == [file]
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert np.array_equal(np.load(file)["x_train"], X)


def test_a_million_rows_are_kept_without_a_copy(empty_folder):
    frame = pd.DataFrame(np.ones((1_000_000, 10))).assign(label=0)
    tracemalloc.start()
    _inputs.sections(
        _inputs.KeptFiles(empty_folder), data=frame, partition=None, trace=None, topology=None
    )
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    # The features take 80 MB, and 40 MB once they are converted.
    assert peak < 30e6


def test_arrays_need_no_other_library(python):
    code = (
        "import sys, swarm_sim as ss;"
        "ss.check(algorithm='gossip', data=([[0], [1]] * 5, [0, 1] * 5), trace=[(0, 1, 0, 1)]);"
        "print({'pandas', 'polars', 'pyarrow', 'torch', 'networkx'} & set(sys.modules))"
    )
    assert python("-c", code).stdout == "set()\n"
