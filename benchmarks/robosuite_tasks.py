"""robosuite's Lift, Stack and PickPlaceCan through the tools, judged by robosuite's own success checks."""

from benchmarks import manipulation
from bridge.suites.robosuite import SUITE

if __name__ == "__main__":
    manipulation.main("robosuite_tasks", SUITE)
