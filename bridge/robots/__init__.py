"""Arms and grippers as data: what a cell's configuration says of its robot, and the models that are built in."""
