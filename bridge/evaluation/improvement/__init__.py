"""Learning skills unattended: run, read the failures, write a skill, and put it on trial."""
