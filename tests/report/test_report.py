import json
import shutil

from support.browser import open_browser, open_tab, scrolls_sideways
from support.runs import MARKUP, copy_of_sample, record_eventful_run, rewrite, run_command

WIDTHS = """Promise.all([...document.images].map((image) => {
  image.loading = "eager";
  return image.decode().then(() => image.naturalWidth);
}))"""


def test_the_report_stands_alone_in_a_browser_and_markup_stays_text(tmp_path, capsys):
    run, report = record_eventful_run(tmp_path / "run"), tmp_path / "report.html"
    status, printed = run_command(capsys, "report", run, "--out", report, "--json")
    assert (status, json.loads(printed.splitlines()[0])["failure"]["stage"]) == (0, "request")
    shutil.rmtree(run)
    with open_browser() as browser, open_tab(browser, report.as_uri()) as tab:
        assert tab.locator("#instruction").inner_text() == MARKUP
        assert MARKUP in tab.locator("#call-5").text_content()
        assert "Task not done" in tab.locator("#verdict").inner_text()
        assert "Record whole" in tab.locator("#integrity").inner_text()
        assert tab.locator("#graph circle").count() == tab.locator("article").count() == 7
        assert tab.locator("#graph .arc").count() == 5
        assert tab.locator("#call-1 img").get_attribute("alt") == "mark-2 · overlay"
        assert set(tab.evaluate(WIDTHS)) == {640}
        assert tab.locator("[src]:not([src^='data:']), [href]:not([href^='#'], [href^='data:'])").count() == 0
        tab.get_by_text("See the call").click()
        assert "call-4" in tab.locator("article:target").text_content()
        assert_plays(tab)
        tab.set_viewport_size({"width": 360, "height": 640})
        assert not scrolls_sideways(tab)


def assert_plays(tab):
    def shown():
        return [tab.locator(part).last.text_content() for part in ("#frames figcaption", "#now-call", ".chart output")]

    first = shown()
    assert first[:2] == ["obs-1 · left · 0.00 s", "obs-1"]
    tab.locator("#seek").fill("0.3")
    midway = shown()
    assert midway[:2] == [first[0], "move_to-3"] and midway[2] != first[2]
    tab.locator("#speed").select_option("16")
    tab.get_by_role("button", name="Play").click()
    tab.locator("#frames figcaption", has_text="obs-3").wait_for()
    tab.get_by_role("button", name="Earlier frame").click()
    assert shown()[:2] == first[:2]


def test_a_damaged_or_unfinished_record_is_reported_as_such(tmp_path, capsys):
    run = copy_of_sample(tmp_path)
    rewrite(run, lambda entries: entries.__delitem__(slice(4, None)))
    shutil.rmtree(run / "blobs")
    status, printed = run_command(capsys, "report", run)
    page = (run / "report.html").read_text()
    assert status == 1 and "cut short during wait-2" in printed
    assert "Record not whole" in page and "This image is missing" in page and "no result" in page


def test_ctrl_c_before_any_call_is_no_failure(tmp_path, capsys):
    run = copy_of_sample(tmp_path)
    rewrite(run, lambda entries: (entries.__delitem__(slice(1, -1)), entries[-1].update(reason="interrupted")))
    status, printed = run_command(capsys, "report", run)
    page = (run / "report.html").read_text()
    assert status == 0 and "Nothing was tried" in page and "went wrong" not in (printed + page).lower()


def test_a_report_cannot_take_the_journals_place(tmp_path, capsys):
    run = copy_of_sample(tmp_path)
    for output, cause in ((run / "journal.jsonl", "must end in .html"), (run / "journal.jsonl/a.html", "cannot write")):
        status, printed = run_command(capsys, "report", run, "--out", output)
        assert status == 1 and cause in printed
    assert run_command(capsys, "verify", run)[0] == 0
