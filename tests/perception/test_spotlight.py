import numpy as np
import pytest
import torch

from actscope import ModelError
from actscope.media.picture import resize
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.spotlight import SpotlightNetwork, draw_channels

BOXES = torch.tensor([[0.0, 0, 0.5, 1], [0.5, 0.25, 1, 0.75], [0.1, 0.1, 0.2, 0.2]])


def test_the_channels_mark_the_box_and_the_way_out_of_it():
    [[inside, across, down]] = draw_channels(torch.tensor([[0.25, 0.5, 0.625, 1]]), 2, 4).numpy()
    assert inside.tolist() == [[0, 0, 0, 0], [0, 1, 0.5, 0]]
    assert across.tolist() == [[-0.125, 0, 0, 0.25]] * 2
    assert down.tolist() == [[-0.25] * 4, [0] * 4]


@pytest.mark.parametrize(
    ("name", "channels", "stages"),
    [
        ("timm/vgg16.tv_in1k", "both", (3, 4, 5)),
        ("timm/resnet18.a1_in1k", "distance", (4,)),
        ("facebook/dinov2-small", "binary", (10, 12)),
    ],
)
@torch.inference_mode()
def test_boxes_get_their_own_answers_from_one_shared_start(street_stills, name, channels, stages):
    network = SpotlightNetwork(Checkpoint.locate(name), channels, stages).eval()
    pixels, batches = torch.tensor(resize(street_stills["cyclist"], 224, 224))[None], []
    first = next(each for each in network.tower.modules() if isinstance(each, torch.nn.Conv2d))
    first.register_forward_hook(lambda layer, inputs, output: batches.append(len(output)))
    together = network(pixels, BOXES.repeat(7, 1))
    assert batches == [1]
    apart = torch.cat([network(pixels, box[None]) for box in BOXES])
    np.testing.assert_allclose(together[-3:], apart, atol=1e-3)
    assert torch.pdist(apart).min() > 0.01 * apart.norm(dim=1).mean()

    for injection in network.injections:
        injection.weight.zero_()
    plain = type(network.tower)(Checkpoint.locate(name)).eval()(pixels, torch.tensor([[[0.0, 0, 1, 1]]]))
    np.testing.assert_allclose(network(pixels, BOXES[:1]), plain[0], atol=1e-3)


def test_vggs_stages_are_the_papers_layers():
    checkpoint = Checkpoint.locate("timm/vgg16.tv_in1k")
    network = SpotlightNetwork(checkpoint, "both", (3, 4, 5))
    assert [tuple(each.weight.shape) for each in network.injections] == [
        (n, 3, 3, 3) for n in (256, 512, 512)
    ]
    with pytest.raises(ModelError, match=r"no stage 6 .* 1, 2, 3, 4, 5"):
        SpotlightNetwork(checkpoint, "both", (6,))
