import numpy as np
import pytest
import timm
import torch

from actscope.media.picture import resize
from actscope.perception.building import build_network
from actscope.perception.checkpoint import Checkpoint


def test_vgg_pooled_over_the_whole_picture_gives_timms_fc7(street_stills):
    name = "timm/vgg16.tv_in1k"
    tower, pixels = (
        build_network("regions", Checkpoint.locate(name)),
        resize(street_stills["cyclist"], 224, 224),
    )
    reference = timm.create_model(f"hf-hub:{name}", pretrained=True, num_classes=0).eval()
    mean, spread = (torch.tensor(reference.pretrained_cfg[key]) for key in ("mean", "std"))
    with torch.inference_mode():
        expected = reference(((torch.tensor(pixels) / 255 - mean) / spread).permute(2, 0, 1)[None])[0]
        found = tower(torch.tensor(pixels)[None], torch.tensor([[[0.0, 0, 1, 1]]]))[0, 0]
    np.testing.assert_allclose(found, expected, atol=1e-3)
    frozen = [name for name, each in tower.named_parameters() if not each.requires_grad]
    assert len(frozen) == 8  # conv1_1 to conv2_2


@pytest.mark.parametrize("name", ["timm/resnet18.a1_in1k", "facebook/dinov2-small"])
def test_a_boxs_vector_follows_what_is_in_the_box(street_stills, name):
    tower = build_network("regions", Checkpoint.locate(name))
    halves = [resize(street_stills[each], 224, 224) for each in ("cyclist", "nobody")]
    pictures = torch.tensor(np.stack([np.hstack(halves), np.hstack(halves[::-1])]))
    with torch.inference_mode():
        vectors = tower(pictures, torch.tensor([[0, 0, 0.5, 1], [0.5, 0, 1, 1]]).expand(2, 2, 4))
    first, swapped = torch.nn.functional.normalize(vectors, dim=-1)
    assert (first @ swapped.T).argmax(dim=1).tolist() == [1, 0]
