"""A synthetic expressway with known truth, as video or as detections, for the demo and for tests."""

from inference.synthetic.conditions import Conditions, ViewChange
from inference.synthetic.demo import demo_road
from inference.synthetic.incidents import (
    Collision,
    HardBraking,
    Pedestrian,
    Reversing,
    Speeding,
    Stop,
    Swerve,
    WrongWay,
)
from inference.synthetic.road import Road, Truth
from inference.synthetic.traffic import Queue
from inference.synthetic.world import SHOULDER, Side

__all__ = [
    "SHOULDER",
    "Collision",
    "Conditions",
    "HardBraking",
    "Pedestrian",
    "Queue",
    "Reversing",
    "Road",
    "Side",
    "Speeding",
    "Stop",
    "Swerve",
    "Truth",
    "ViewChange",
    "WrongWay",
    "demo_road",
]
