import os
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import torch

from inference.detectors import load_detector, loading, weights
from inference.detectors.cpu import GRAPH_FILE
from inference.detectors.networks import load_network
from inference.detectors.weights import find_weights, make_once
from inference.errors import DetectorUnavailableError


@pytest.fixture(autouse=True)
def release(tmp_path_factory, monkeypatch):
    """A local folder, served in place of Ultralytics' downloads."""
    folder = tmp_path_factory.mktemp("release")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(weights, "ULTRALYTICS_RELEASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(loading, "_has_cuda", lambda: False)
        yield folder
        server.shutdown()


def test_with_no_name_the_current_yolo_is_downloaded_and_exported_once(release, untrained_yolo, picture, tmp_path):
    untrained_yolo("yolo26n").rename(release / "yolo26s.pt")
    detector = load_detector(None, tmp_path)
    assert (detector.name, detector.notice) == ("yolo26s.pt", None)
    expected = load_network(release / "yolo26s.pt")(torch.from_numpy(picture[None]))
    for exported, original in zip(detector.run(picture[None]), expected, strict=True):
        assert np.abs(exported - original.numpy()).mean() < 0.02
        assert np.corrcoef(exported[0, 0], original[0, 0])[0, 1] > 0.8

    (release / "yolo26s.pt").unlink()
    (graph,) = tmp_path.glob(f"openvino/*/{GRAPH_FILE}")
    made = graph.stat().st_mtime_ns
    assert load_detector(None, tmp_path).name == "yolo26s.pt"
    assert graph.stat().st_mtime_ns == made

    graph.write_text("<net")
    with pytest.raises(DetectorUnavailableError, match=f"damaged; delete {graph.parent}"):
        load_detector("yolo26s", tmp_path)


def test_without_yolo_the_fallback_is_used_with_a_notice(models_dir, caplog):
    detector = load_detector(None, models_dir)
    assert detector.name == "hf:facebook/detr-resnet-50"
    assert detector.cost > 10
    assert "yolo26s.pt" in detector.notice
    assert detector.notice in caplog.messages


def test_with_neither_the_message_gives_both_causes_and_the_remedy(tmp_path, monkeypatch):
    def refuse(model_id, **options):
        raise ConnectionError("no route")

    monkeypatch.setattr("huggingface_hub.snapshot_download", refuse)
    with pytest.raises(DetectorUnavailableError, match=r"yolo26s.pt.*404.*detr-resnet-50.*no route.*VIBES_DETECTOR"):
        load_detector(None, tmp_path)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("yolo11x", "404"),
        ("missing.pt", "no such file"),
        ("hf:../elsewhere", "neither a model id nor a folder"),
        ("hf:", "neither a model id nor a folder"),
    ],
)
def test_a_named_detector_is_never_replaced_by_another(name, cause, tmp_path):
    with pytest.raises(DetectorUnavailableError, match=cause):
        load_detector(name, tmp_path)


def test_a_sign_in_page_is_not_kept_as_the_model(release, tmp_path):
    (release / "yolo26n.pt").write_text("<html>Sign in to the proxy</html>")
    with pytest.raises(DetectorUnavailableError, match="not a whole model file"):
        load_detector("yolo26n", tmp_path)
    assert not (tmp_path / "yolo26n.pt").exists()


def test_a_file_that_is_no_model_is_refused_in_one_line(tmp_path):
    with zipfile.ZipFile(tmp_path / "notes.pt", "w") as archive:
        archive.writestr("notes.txt", "hello")
    with pytest.raises(DetectorUnavailableError, match=r"^The detector notes\.pt is unavailable: [^\n]+$"):
        load_detector("notes.pt", tmp_path)
    assert not list(tmp_path.glob("openvino/*/"))


def test_a_checkpoint_cannot_run_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": MakesAFolder()}, tmp_path / "model.pt")
    with pytest.raises(DetectorUnavailableError):
        load_detector("model.pt", tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_model_of_other_things_is_refused(untrained_yolo):
    with pytest.raises(DetectorUnavailableError, match="none of its classes is a road user"):
        load_network(untrained_yolo("yolo26n", names=("cat", "dog")))


def test_replaced_weights_get_another_export(tmp_path):
    digests = set()
    for content in ("before", "after"):
        (tmp_path / "best.pt").write_text(content)
        digests.add(find_weights("best.pt", tmp_path).digest())
    assert len(digests) == 2


def test_workers_starting_together_make_a_model_once(tmp_path):
    made = []
    (tmp_path / ".model.partial-killed").mkdir()

    def make(draft):
        made.append(draft)
        draft.write_text("whole")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: make_once(tmp_path / "model", make), range(8)))
    assert (len(made), (tmp_path / "model").read_text()) == (1, "whole")
    assert not list(tmp_path.glob(".*partial*"))
