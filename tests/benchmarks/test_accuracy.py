from benchmarks import accuracy
from inference.synthetic import Road

SCORER = """
import json, pathlib, sys
lines = map(json.loads, open(sys.argv[2]))
print([(pathlib.Path(line["source"]).name, round(line["analysed_s"])) for line in lines if line["type"] == "input"])
"""


def test_each_cameras_files_reach_the_scorer_in_order(tmp_path, capsys):
    (tmp_path / "score.py").write_text(SCORER)
    folder = tmp_path / "data" / "detections"
    for name, duration_s in (("north/2.txt.gz", 3), ("north/1.txt.gz", 2), ("south/3.txt", 4)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Road(duration_s=duration_s, size_px=(640, 540)).write_detections(folder / name)
    (folder / "labels.json").write_text("[]")
    accuracy.main([str(tmp_path), "--only", "detections"])
    assert capsys.readouterr().out.splitlines()[1] == "[('1.txt.gz', 2), ('2.txt.gz', 3), ('3.txt', 4)]"
