import json

import pytest

from benchmarks import peers, speed
from benchmarks.processes import Finished, run_python
from benchmarks.speed import FLOOR, PEER, Timing
from tests.support.videos import write_video


def test_the_table_gives_median_speeds_their_ratio_and_the_highest_memory():
    vibes = '{"type": "event"}\n{"type": "input", "analysed_s": 60, "elapsed_s": %d}\n'
    timings = {
        FLOOR: [Timing(60, 50, None)],
        PEER: [Timing.of(Finished('loading\n{"analysed_s": 60, "elapsed_s": 12}\n', 900))],
        "VIBES": [Timing.of(Finished(vibes % elapsed_s, 300 + elapsed_s)) for elapsed_s in (3, 30, 4)],
    }
    assert speed.table(timings).splitlines()[3:] == [
        f"| {PEER} | 5.0 | 1.00 | 100% of the peer's | 900 MB |  |",
        "| VIBES | 15.0 | 3.00 | 27% of the peer's | 330 MB | 1 |",
    ]


def test_decoding_covers_every_frame_and_the_peers_take_ten_a_second(tmp_path):
    path = write_video(tmp_path / "clip.mp4", 60, fps=30, size_px=(320, 180))
    closing = json.loads(run_python("-m", "benchmarks.peers", "decoding", path, tmp_path / "unused.pt").output)
    assert (closing["analysed_s"], closing["frames"]) == (2, 60)
    assert (peers.Clip(path).stride, peers.Clip(path).fitted_px) == (3, [384, 640])


def test_a_failed_run_ends_the_benchmark():
    with pytest.raises(SystemExit, match="This failed"):
        run_python("-c", "raise SystemExit(1)")
