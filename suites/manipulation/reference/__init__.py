"""Reference solutions. They know the instruction and the public contract, and nothing of the scenes."""
