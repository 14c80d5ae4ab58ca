"""Comparisons and their figures, against `swarm-sim report` and statistics on the store's rows."""

import io
import statistics
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pandas as pd
import polars as pl
import pytest
import swarm_sim as ss
from matplotlib.figure import Figure
from recorded import FEDAVG, command
from worlds import MEETINGS, Gossip, query


def texts(svg):
    return {"".join(it.itertext()) for it in ElementTree.XML(svg).iterfind(".//{*}text")}


def drawn_texts(figure):
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(image, format="svg")
    return texts(image.getvalue())


def two_algorithms(**options):
    vary = {"algorithm": [Gossip, "local"]}
    return ss.sweep(MEETINGS, algorithm="local", vary=vary, **options)


def test_a_sweep_has_the_commands_comparison_under_short_labels():
    sweep = two_algorithms(seeds=2)
    assert [run.label for run in sweep] == ["Gossip", "local"] * 2 and len(sweep) == 4
    ids = " ".join(str(run.id) for run in sweep)
    reported = command(f"report {ids} --metric loss --target 0.5 --output table.csv")
    del reported["files"]
    by_loss = sweep.compare(metric="loss", target=0.5)
    assert by_loss.summary == reported
    assert ss.open().compare(sweep, metric="loss", target=0.5).summary == reported
    ours = by_loss.table().to_pandas()
    saved = pd.read_csv("table.csv", dtype=ours.dtypes.to_dict())
    pd.testing.assert_frame_equal(ours, saved.fillna({"warnings": ""}))

    finals = [run.metrics["accuracy"] for run in sweep if run.label == "Gossip"]
    row = pl.DataFrame(sweep.table()).row(0, named=True)
    assert row["final_mean"] == pytest.approx(statistics.mean(finals))
    assert row["final_deviation"] == pytest.approx(statistics.stdev(finals))
    assert f"{row['final_mean']:.4f} ± {row['final_deviation']:.4f}" in repr(sweep)


def test_runs_outside_a_sweep_go_by_their_class_and_repeats_are_left_out():
    for algorithm in (Gossip, "local", Gossip):
        ss.run(MEETINGS, algorithm=algorithm)
    store = ss.open()
    labels = [row["label"] for row in store.compare().table()]
    assert labels == ["algorithm.kind=Gossip", "algorithm.kind=local"]
    assert "run 3 repeats run 1" in repr(store.compare([1, 2, "latest"]))
    listed = pl.DataFrame(store.table())
    assert listed["algorithm"].to_list() == ["Gossip", "local", "Gossip"]
    assert listed["accuracy"].to_list() == [run.metrics["accuracy"] for run in store]
    with pytest.raises(ss.BadInput, match="swarm-sim merge"):
        store.compare([ss.run(FEDAVG, db="other.db")])


def test_a_sweeps_table_has_each_runs_rows_after_its_label_and_seed():
    sweep = two_algorithms(seeds=2, set={"seed": 2**63})
    counts = pl.DataFrame(sweep.table("scores")).group_by("label", "run", "seed").len()
    assert sorted(counts.rows()) == sorted(
        (
            run.label,
            run.id,
            run.seed,
            *query(f"SELECT count(*) FROM scores WHERE run = {run.id}")[0],
        )
        for run in sweep
    )
    assert set(counts["seed"]) == {2**63, 2**63 + 1}
    assert set(sweep.table("messages").to_pandas()["label"]) == {"Gossip"}


def test_a_figure_has_the_means_and_deviations_over_seeds_and_the_words_of_the_commands():
    [axes] = ss.sweep(FEDAVG, seeds=3).plot(metric="loss", against="rounds", target=0.3).axes
    sql = "SELECT round, mean FROM metrics JOIN evaluations USING (run, evaluation)"
    scores = query(f"{sql} WHERE metric = 'loss'")
    by_round = [[mean for at, mean in scores if at == round] for round in range(5)]
    curve, target = axes.lines
    assert list(curve.get_xdata()) == [0, 1, 2, 3, 4] and list(target.get_ydata()) == [0.3, 0.3]
    assert list(curve.get_ydata()) == pytest.approx([statistics.mean(it) for it in by_round])
    edges = sorted({y for x, y in axes.collections[0].get_paths()[0].vertices if x == 2})
    mean, deviation = statistics.mean(by_round[2]), statistics.stdev(by_round[2])
    assert edges == pytest.approx([mean - deviation, mean + deviation])
    command("report 1-3 --metric loss --against rounds --target 0.3 --output figure.svg")
    words = {axes.get_xlabel(), axes.get_ylabel(), *(it.get_text() for it in axes.legend_.texts)}
    assert words <= texts(Path("figure.svg").read_bytes())


def test_a_figure_takes_its_options_and_users_words_as_they_are():
    names = ["_hidden", r"$\frac{$", "<b>"]
    variants = {name: {"training.epochs": at + 1} for at, name in enumerate(names)}
    sweep = ss.sweep(FEDAVG, variants=variants)
    figure = sweep.plot(title="$5 or $6", against="bytes", log_x=True, log_y=True, y_range=(0.1, 1))
    assert isinstance(figure, Figure) and {*names, "$5 or $6"} <= drawn_texts(figure)
    [axes] = figure.axes
    assert (axes.get_xscale(), axes.get_yscale(), axes.get_ylim()) == ("log", "log", (0.1, 1))


def test_runs_draw_into_given_axes_one_after_another():
    axes = Figure().add_subplot()
    for name in ("_one", "two"):
        run = ss.run(FEDAVG, set={"name": name})
        assert run.plot(ax=axes) is axes
        assert axes.lines[-1].get_ydata()[-1] == run.metrics["accuracy"]
    assert [it.get_text() for it in axes.legend_.texts] == ["_one", "two"]
    with pytest.raises(ss.BadInput, match="draw them at once"):
        run.plot(ax=axes, against="steps")


@pytest.mark.parametrize(
    "options, words",
    [
        ({"metric": "mse"}, "metric=mse: these runs have only accuracy"),
        ({"target": 97}, "write 97% as 0.97"),
        ({"target": "high"}, "give a number"),
        ({"against": "moons"}, "choose from time, encounters"),
        ({"y_range": (1, 0)}, "the lower end and the upper one"),
        ({"y_range": (0, 1), "log_y": True}, "must start above 0"),
    ],
)
def test_a_figure_that_cannot_be_drawn_is_refused(options, words):
    with pytest.raises(ss.BadInput, match=words):
        ss.run(FEDAVG).plot(**options)


def test_a_dry_sweep_has_bytes_and_no_scores_or_figure():
    sweep = two_algorithms(dry_run=True)
    # Two models of eight floats in each of 60 encounters.
    assert [(it["bytes_sent_mean"], it["final_mean"]) for it in sweep.table()] == [
        (60 * 2 * 32, None),
        (0, None),
    ]
    with pytest.raises(ss.BadInput, match="none of these runs has been scored"):
        sweep.plot()
