import bridge


def open_cell(folder):
    return bridge.connect("sim", robot="panda", scene="sponge", seed=1, record=folder / "record")
