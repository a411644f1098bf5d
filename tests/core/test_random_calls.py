from benchmarks.random_calls import Game


def test_random_calls_and_stops_forget_nothing_and_move_nothing_unchecked():
    game = Game(2).play(30)
    assert game.faults == []
    assert game.codes["grasp: ok"] and any(name.endswith("stopped") for name in game.codes)


def test_an_object_whose_guessed_shape_passes_the_table_is_reported_on_it():
    game = Game(49434082).play(8)
    assert game.faults == [] and game.codes["place: ok"]
