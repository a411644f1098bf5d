"""The result files of the benchmarks, and the pages that are written from them."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks import results, tables

SAMPLE = Path(__file__).with_name("formats") / "benchmark-v1/pick_and_place.jsonl"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Starts a run with these options, in a checkout that git says this of."""
    monkeypatch.setattr(results, "PUBLISHED", tmp_path / "published")
    monkeypatch.setattr(results, "TRIALS", tmp_path / "trials")

    def start(*words, changes=""):
        monkeypatch.setattr(results, "_git", lambda command, *_: changes if command == "status" else "abc1234")
        monkeypatch.setattr("sys.argv", ["stacking", *words])
        parser = results.parser("", count=2)
        parser.add_argument("--data")
        return results.Run("stacking", parser.parse_args(words))

    return start


def test_the_pages_say_what_the_result_files_do():
    known = tables.published()
    stale = [page.name for page in tables.PAGES if tables.rewrite(page.read_text(), known) != page.read_text()]
    assert not stale, "run `python -m benchmarks.tables`"
    assert known.keys() == tables.commands().keys()
    for result in known.values():
        assert result.complete and not result.header["dirty"]
        assert result.header["first_seed"] is None or result.header["first_seed"] >= results.FRESH_SEEDS.start


def test_no_table_stands_twice_and_each_command_has_its_module():
    places = [place[2] for page in tables.PAGES for place in tables.PLACE.finditer(page.read_text())]
    assert len(places) == len(set(places))
    for line in tables.commands().values():
        assert (results.ROOT / "benchmarks" / f"{line.split()[0].replace('.', '/')}.py").exists()


def test_a_run_keeps_its_cases_and_the_command_that_repeats_it(run, monkeypatch):
    monkeypatch.setenv("BLOCKS", "/data/blocks")
    with run("--data", "/data/blocks", "--publish") as going:
        going.add(seed=np.int64(7), errors=np.array([1 / 3, np.inf]))
    result = tables.published()["stacking"]
    assert result.complete and result.cases == [{"seed": 7, "errors": [0.333333, None]}]
    assert result.header["first_seed"] in results.FRESH_SEEDS
    assert result.header["command"].endswith(f" --data $BLOCKS --first-seed {result.header['first_seed']}")


@pytest.mark.parametrize(
    ("words", "changes"),
    [([], ""), (["--publish", "--first-seed", "200082"], ""), (["--publish"], "M grasp.py"), (["--publish"], None)],
)
def test_a_trial_is_not_published(run, words, changes):
    with run(*words, changes=changes) as going:
        going.add(seed=1)
    assert tables.published() == {} and results.load(going.path).cases == [{"seed": 1}]


def test_a_run_that_is_cut_off_says_so(run):
    with pytest.raises(KeyboardInterrupt), run() as going:
        going.add(seed=1)
        going.add(seed=2)
        killed = going.path.read_text()[:-4]
        raise KeyboardInterrupt
    assert "cut off after 2 cases" in " ".join(tables.caption(results.load(going.path)).split())
    going.path.write_text(killed)
    assert not results.load(going.path).complete and results.load(going.path).cases == [{"seed": 1}]


def test_a_stored_result_fills_its_place_and_no_other(tmp_path):
    page = "Before.\n\n<!-- figures: generated_objects -->\nold\n<!-- end -->\n\nAfter.\n"
    assert tables.rewrite(page, {}) == page
    result = results.load(SAMPLE)
    assert result.complete and result.cases == [json.loads(line) for line in SAMPLE.read_text().splitlines()[1:-1]]
    filled = tables.rewrite(page, {"pick_and_place": result})
    assert "| Alone | 1 of 1 |" in filled and result.header["command"] in filled and "old" not in filled
    assert filled.startswith("Before.\n\n") and filled.endswith("<!-- end -->\n\nAfter.\n")

    (later := tmp_path / "later.jsonl").write_text(SAMPLE.read_text().replace('"format":1', '"format":2'))
    with pytest.raises(ValueError, match="format 2; this release reads 1"):
        results.load(later)


@pytest.mark.parametrize(("successes", "total"), [(0, 7), (173, 200), (96, 96)])
def test_the_interval_is_wilsons(successes, total):
    low, high = binomtest(successes, total).proportion_ci(method="wilson")
    assert tables.interval(successes, total) == f"{low:.1%} to {high:.1%}"
