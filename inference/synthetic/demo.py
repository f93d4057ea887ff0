"""The recording that `vibes serve --demo` shows."""

from inference.detections import Kind
from inference.synthetic.conditions import Conditions
from inference.synthetic.incidents import Stop, WrongWay
from inference.synthetic.road import Road
from inference.synthetic.world import Side


def demo_road() -> Road:
    """A minute of traffic: a truck stops far off on the shoulder, then a car drives the wrong way opposite."""
    incidents = [
        Stop(at_s=22, distance_m=150, kind=Kind.TRUCK),
        WrongWay(at_s=34, distance_m=25, side=Side.TOWARDS, lane=1),
    ]
    conditions = Conditions(clock=True, noise=1.0)
    return Road(duration_s=60, flow_per_lane_hour=1300, incidents=incidents, conditions=conditions, label="SYNTHETIC")
