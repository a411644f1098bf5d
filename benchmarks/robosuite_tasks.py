"""robosuite's Lift, Stack and PickPlaceCan through the tools, judged by robosuite's own success checks."""

from benchmarks import manipulation
from bridge.suites.robosuite import SUITE


def main(arguments=None):
    manipulation.main(arguments, SUITE)


if __name__ == "__main__":
    main()
