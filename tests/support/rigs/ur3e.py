import bridge


def open_cell(folder):
    return bridge.connect("sim", robot="ur3e", scene="sponge", seed=1, record=folder / "record")
