import pytest

from inference.detectors.privacy import switch_off_telemetry
from inference.synthetic import Road


@pytest.fixture(scope="session")
def picture():
    return next(Road(size_px=(640, 384), seed=3).pictures())


@pytest.fixture(scope="session")
def ultralytics():
    from inference.detectors.networks import ultralytics_contained

    switch_off_telemetry()
    with ultralytics_contained():
        import ultralytics.models.yolo
    return ultralytics


@pytest.fixture(scope="session")
def untrained_yolo(ultralytics, picture, tmp_path_factory):
    """Makes a checkpoint with seeded random weights, whose outputs still depend on the picture."""
    import torch

    def make(architecture, names=("car", "tree", "person")):
        torch.manual_seed(0)
        model = ultralytics.nn.tasks.DetectionModel(f"{architecture}.yaml", nc=len(names), verbose=False)
        model.names = dict(enumerate(names))
        for name, module in model.named_modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.momentum = 1.0
                module.weight.data[:] = 0.2  # Keeps the network from amplifying rounding errors.
            elif isinstance(module, torch.nn.Conv2d) and "cv3" in name and module.out_channels == len(names):
                module.bias.data[:] = -1.0
        with torch.no_grad():
            model.train()(torch.from_numpy(picture).permute(2, 0, 1)[None] / 255)
        path = tmp_path_factory.mktemp("weights") / f"{architecture}.pt"
        torch.save({"model": model.eval(), "train_args": {}}, path)
        return path

    return make
