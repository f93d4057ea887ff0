from inference.video.problems import Problems


def test_any_amount_of_damage_makes_one_short_sentence():
    problems = Problems()
    for time_s in (1, 2, 3, *range(10, 1000, 10)):
        problems.damaged.add(time_s, time_s)
    assert problems.sentences() == [
        "The video is damaged from 1.0 to 3.0 s, at 10.0 s, at 20.0 s, at 30.0 s, "
        "and in 96 more places up to 990.0 s: pictures there are lost or incomplete."
    ]
