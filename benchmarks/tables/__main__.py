"""Rewrites the marked places in the README and the manual from the files in benchmarks/results."""

from benchmarks import tables

known = tables.published()
for page in tables.PAGES:
    before = page.read_text("utf-8")
    if (after := tables.rewrite(before, known)) != before:
        page.write_text(after, "utf-8")
        print(f"rewrote {page.name}")
