from benchmarks.random_calls import Game


def test_random_calls_and_stops_forget_nothing_and_move_nothing_unchecked():
    game = Game(2).play(30)
    assert game.faults == []
    assert game.codes["grasp: ok"] and any(name.endswith("stopped") for name in game.codes)
