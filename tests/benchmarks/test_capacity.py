from benchmarks.capacity import differences


def test_an_alert_differs_if_one_side_lacks_it_or_has_it_much_later():
    gpu = {("a", "collision"): 4.0, ("a", "stopped_vehicle"): 9.0, ("b", "swerve"): 2.0}
    cpu = {("a", "collision"): 4.3, ("a", "stopped_vehicle"): 12.0, ("c", "swerve"): 2.0}
    assert differences(gpu, cpu) == [("a", "stopped_vehicle"), ("b", "swerve"), ("c", "swerve")]
