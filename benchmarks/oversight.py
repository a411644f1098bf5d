"""How soon does Stop take hold, how soon does the page tell of a lost link, and how long does a long report take?

It needs Chromium. The page runs on this machine, beside a real-time simulation of the cluttered scene with three
cameras. Stop is timed from the click's event in the browser to the first control step that sees it. The peer is the
same request from a plain HTTP client, with no page open.
"""

import contextlib
import io
import itertools
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import bridge
from benchmarks import results
from bridge.record import open_record, read_series
from bridge.record.blobs import blob_in
from bridge.record.journal import Journal
from bridge.sim_backend import SimBackend
from bridge.web import OperatorPage

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
NOTE_CLICKS = 'addEventListener("click", (event) => (window.clicked = performance.timeOrigin + event.timeStamp), true)'
# From now on no request is answered. Resolves to the milliseconds until the warning shows.
GO_SILENT = """() => new Promise((resolve) => {
  const [began, real, warning] = [performance.now(), fetch, document.getElementById("warning")];
  window.fetch = (url, { signal }) => new Promise((_, fail) => signal.addEventListener("abort", fail));
  const watch = new MutationObserver(() => {
    if (warning.hidden) return;
    watch.disconnect();
    window.fetch = real;
    resolve(performance.now() - began);
  });
  watch.observe(warning, { attributes: true });
})"""
PAINTED = "() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))"


class Stops:
    """Starts slow motions, and notes when the thread that runs one first sees a stop."""

    def __init__(self):
        self.gate, self.seen_at, self.moving = None, None, threading.Event()
        self._random = np.random.default_rng(0)

    def on_step(self, model, data):
        call = self.gate and self.gate.activity
        if call and call.tool == "move_to" and call.moved:
            self.moving.set()
            if self.seen_at is None and call.stop.raised:
                self.seen_at = time.time()

    def time(self, press, count):
        """Seconds from each press, whose wall time `press` returns."""
        delays = []
        for side in itertools.islice(itertools.cycle((1, -1)), count):
            self.seen_at = None
            self.moving.clear()
            motion = {"delta": (0, 0.2 * side, 0), "path": "straight", "speed": 0.02}
            mover = threading.Thread(target=self.gate.call, args=("move_to", motion))
            mover.start()
            if not self.moving.wait(60):
                sys.exit("the arm did not move")
            time.sleep(self._random.uniform(0.3, 0.8))
            pressed = press()
            mover.join()
            delays.append(self.seen_at - pressed)
            while self.gate.activity or open_record(self.gate.record).calls[-1].result.get("status") != "ok":
                time.sleep(0.05)
            self.gate.unlatch(self.gate.latched, "operator")
        return delays


def time_the_page(run, browser, count, seed):
    stops, page = Stops(), OperatorPage(port=0)
    sim = SimBackend("clutter", seed=seed, sensors="realistic", realtime=True, on_step=stops.on_step)

    def post():
        pressed = time.time()
        urllib.request.urlopen(f"{page.url.partition('#')[0]}api/stop", b"").close()
        return pressed

    def click():
        tab.locator("#stop").click(force=True)
        return tab.evaluate("clicked") / 1000

    with bridge.connect(sim, quiet=True) as cell, page.serve(cell), browser.new_context() as context:
        stops.gate = cell.transport
        run.add(what="post", seconds=stops.time(post, count // 2))
        tab, scenes = context.new_page(), []
        tab.on("response", lambda response: "api/scene" in response.url and scenes.append(response.status))
        tab.set_viewport_size({"width": 1400, "height": 900})
        tab.goto(page.url)
        tab.get_by_text("cloud as last fused").wait_for()
        tab.evaluate(NOTE_CLICKS)
        began = time.monotonic()
        delays = stops.time(click, count)
        run.add(what="click", seconds=delays, scene_rate=scenes.count(200) / (time.monotonic() - began))
        warned = []
        for _ in range(5):
            tab.locator("#warning").wait_for(state="hidden")
            warned.append(tab.evaluate(GO_SILENT) / 1000)
        run.add(what="silence", seconds=warned)


def record_a_long_run(folder, calls):
    """Ten real moves with three cameras, repeated. Each repeat has image files of its own, as in a real run."""
    with bridge.connect("sim", sensors="realistic", record=folder / "short", quiet=True) as cell:
        for side in (1, -1) * 5:
            cell.move_to(delta=(0, 0.1 * side, 0))
    short, journal = open_record(folder / "short"), Journal(folder / "long")
    lap = short.calls[-1].outcome["time"]

    def repeated(value, number):
        if blob := blob_in(value):
            return {"blob": journal.blobs.put(short.blobs.get(blob) + b"%d" % number, "png")}
        if isinstance(value, list):
            return [repeated(each, number) for each in value]
        if not isinstance(value, dict):
            return f"{value}.{number}" if isinstance(value, str) and value.startswith(("obs-", "move_to-")) else value
        shifted = {"time": value["time"] + number // 10 * lap} if "time" in value else {}
        return {key: repeated(each, number) for key, each in value.items() if key != "series"} | shifted

    def append(entry, **more):
        journal.append(**{key: entry[key] for key in entry.keys() - {"seq", "wall_time", "prev", "hash"}}, **more)

    append(short.start)
    for number, call in zip(range(calls), itertools.cycle(short.calls)):
        series, file = read_series(short, call.outcome), io.BytesIO()
        series["time"] += number // 10 * lap
        np.save(file, series)
        append(repeated(call.intent, number))
        append(
            repeated(call.outcome, number) | {"result": repeated(call.result, number) | {"based_on": []}},
            series={"blob": journal.blobs.put(file.getvalue(), "npy")},
        )
    append(short.end)
    return journal.folder


def time_the_report(browser, calls):
    with tempfile.TemporaryDirectory() as folder, browser.new_context() as context:
        record = record_a_long_run(Path(folder), calls)
        size = sum(blob.stat().st_size for blob in (record / "blobs").iterdir())
        seconds = {}
        for command in ("verify", "report"):
            began = time.monotonic()
            subprocess.run([sys.executable, "-m", "bridge.cli", command, record], check=True, capture_output=True)
            seconds[command] = time.monotonic() - began
        tab, began = context.new_page(), time.monotonic()
        tab.goto((record / "report.html").as_uri(), timeout=0)
        tab.evaluate(PAINTED)
        opened = time.monotonic() - began
        assert tab.locator("article").count() == calls and tab.locator("#play").is_visible()
        report_size = (record / "report.html").stat().st_size
        return {"calls": calls, "size": size, "report_size": report_size, "opened": opened, **seconds}


def main():
    arguments = results.parser(__doc__)
    arguments.add_argument("--stops", type=int, default=20, help="how many clicks on Stop (default 20)")
    arguments.add_argument("--calls", type=int, default=1000, help="in the long run (default 1000)")
    options = arguments.parse_args()
    program = shutil.which("chromium") or sys.exit("this needs chromium on PATH")
    with (
        results.Run("oversight", options) as run,
        sync_playwright() as driver,
        contextlib.closing(driver.chromium.launch(executable_path=program, args=FLAGS)) as browser,
    ):
        time_the_page(run, browser, options.stops, options.first_seed)
        run.add(what="report", **time_the_report(browser, options.calls))


if __name__ == "__main__":
    main()
