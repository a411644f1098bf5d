"""The last commit, newly installed by pip: its first demo beside a later one, and how long it takes to start."""

import tempfile
from pathlib import Path

from benchmarks import results
from benchmarks.processes import ARMBRIDGE, demo, install, measure

STARTS = {
    "python -c pass": ("-c", "pass"),
    "import bridge": ("-c", "import bridge"),
    "armbridge --help": (*ARMBRIDGE, "--help"),
}
STARTS_OF_EACH = 10


def main(arguments=None):
    parser = results.parser(__doc__, count=3, seeded=False)
    options = parser.parse_args(arguments)
    with results.Run("startup", options) as run:
        for _ in range(options.count):
            with tempfile.TemporaryDirectory() as folder:
                target = install("HEAD", Path(folder))
                for what in ("first demo", "later demo"):
                    run.add(what=what, **demo(target, 1))
                for what, words in [*STARTS.items()] * STARTS_OF_EACH:  # in turns, to share any load
                    run.add(what=what, **measure(target, *words)[1])


if __name__ == "__main__":
    main()
