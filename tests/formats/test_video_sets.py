"""The video benchmarks: their pickles and their own layouts."""

import io
import os
import pickle

import numpy as np
import pytest
from scipy.io import savemat

from actscope.core.errors import FileError
from actscope.formats import read


def act(protocol=4, **changes):
    tube = np.array([[2, 10, 5, 29, 44], [3, 10, 5, 29, 44]], ">f4", order="F")
    truth = {
        "labels": ["sit", "run"],
        "gttubes": {"run/a": {np.int64(1): [tube]}, "sit/b": {0: [tube.tolist()]}},
        "nframes": {"run/a": np.uint8(4)},
        "resolution": {"run/a": (50, 100)},
        "train_videos": [["run/a"], []],
        "test_videos": [["sit/b"], ["run/a"]],
    }
    return {"GT.pkl": pickle.dumps(truth | changes, protocol)}


@pytest.mark.parametrize("protocol", [0, 2, 4, 5])
def test_act(write, tubes, protocol):
    frames = {f"{kind}/sit/b/{n}.jpg": (100, 50) for kind in ("Frames", "FlowBrox04") for n in range(3)}
    dataset = read(write(act(protocol) | frames | {"videos/run/a.mp4": 6}))
    assert (dataset.format, dataset.classes, dataset.problems) == ("act", ("sit", "run"), ())
    assert tubes(dataset) == [(0, "run", 1, 3), (0, "sit", 1, 3)]
    assert dataset.instances[0].track.boxes[0].tolist() == [10, 5, 30, 45]
    assert [media.splits for media in dataset.media] == [("train", "test"), ("test", None)]
    assert [media.path.parts[-3] for media in dataset.media] == ["videos", "Frames"]
    assert dataset.media[0].footage.labelled.spans.tolist() == [[0, 4]]


class Call:
    def __init__(self, *call):
        self.call = call

    def __reduce__(self):
        return self.call


def test_a_pickle_cannot_run_code(write, tmp_path):
    with pytest.raises(FileError, match="mkdir; only arrays and plain types are read"):
        read(write(act(labels=Call(os.mkdir, (str(tmp_path / "made"),)))))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (act(labels=np.array([{}], dtype=object)), "array of type O"),
        (act(gttubes={"a": {0: [Call(np.ndarray, ((10**12, 5),))]}}), "not 5 numbers a row"),
        (act(gttubes={"a": {0: [np.array([[1e9, 0, 0, 9, 9]])]}}), "past the limit"),
        (act(gttubes={"a": {5: [np.ones((1, 5))]}}), "class 5 has no name"),
        (act(labels=None), r"Expected `array`, got `null` - at `\$.labels`"),
        ({"GT.pkl": act()["GT.pkl"][:150]}, "not a readable pickle"),
    ],
)
def test_bad_pickles_name_the_cause(write, files, message):
    with pytest.raises(FileError, match=message):
        read(write(files))


def test_pyannot(write, tubes):
    tube = {"sf": np.uint8(250), "ef": np.uint16(260), "boxes": np.full((10, 4), 200, np.uint8)}
    videos = {
        f"Biking/v_Biking_g0{n}_c01": {"label": 2, "numf": np.uint16(300), "annotations": [tube]}
        for n in (1, 8)
    }
    videos["Diving/short"] = {"numf": 9, "annotations": [tube | {"ef": 251}]}
    files = {"pyannot.pkl": pickle.dumps(videos), "testlist01.txt": "Biking/v_Biking_g01_c01.avi 3\r\n"}
    dataset = read(write(files) / "pyannot.pkl")
    assert tubes(dataset) == [(0, "Biking", 250, 260)] * 2
    assert dataset.instances[0].track.boxes[0].tolist() == [199, 199, 400, 400]
    assert [(each.split(), each.group) for each in dataset.media[:2]] == [
        ("test", "v_Biking_g01"),
        ("train", "v_Biking_g08"),
    ]
    assert dataset.problems[-1].cause == "it has 10 boxes for frames 250 up to 251"


def test_jhmdb(write, tubes):
    masks, file = np.zeros((50, 100, 3), np.uint8), io.BytesIO()
    masks[5:45, 10:30, 1:] = 7
    savemat(file, {"part_mask": masks})
    files = {
        f"splits/clap_test_split{n}.txt": f"#1_a b.avi {flag} \n" for n, flag in ((1, 2), (2, 1), (3, 0))
    }
    files |= {f"Rename_Images/clap/#1_a b/{n:05}.png": (100, 50) for n in range(1, 5)}
    dataset = read(write(files | {"puppet_mask/clap/#1_a b/puppet_mask.mat": file.getvalue()}))
    assert (dataset.format, tubes(dataset), dataset.problems) == ("jhmdb", [(0, "clap", 1, 3)], ())
    assert dataset.instances[0].track.boxes[0].tolist() == [10, 5, 30, 45]
    [media] = dataset.media
    assert (media.splits, len(media.footage.labelled)) == (("test", "train", None), 3)


def test_ucf_sports(write, tubes):
    files = {f"Golf-Swing-Back/001/77_{n}.jpg": (100, 50) for n in (8, 9, 10)}
    files |= {f"Golf-Swing-Back/001/gt/77_{n}.tif.txt": "10\t5\t20\t40\tgolf" for n in (9, 10)}
    files |= {"Golf-Swing-Back/001/gt2/77_8.tif.txt": "50 5 20 40", "Lifting/001/a.avi": 2}
    files |= {"Swing-SideAngle/001/a.avi": 2, "Swing-SideAngle/001/gt/1.txt": "1\t1\t9\t9"}
    dataset = read(write(files))
    assert tubes(dataset) == [(1, "Golf-Swing", 0, 1), (0, "Golf-Swing", 1, 3), (0, "Swing-SideAngle", 0, 1)]
    assert [problem.cause[:22] for problem in dataset.problems] == [
        "the usual test split n",
        "this clip has no boxes",
    ]


def test_ucf_sports_has_47_test_clips_of_150(write):
    dataset = read(write({f"Run-Side/{n:03}/gt/1.txt": "1 1 9 9" for n in range(1, 151)}))
    test = [media.path.name for media in dataset.subset("test").media]
    assert (len(test), test[:5], test[-1]) == (47, ["001", "002", "003", "004", "015"], "135")


def test_ucf101_24(write, tubes):
    def person(flag):
        spans = '<data:bbox framespan="1:4" x="10" y="5" width="20" height="40"/>'
        spans += '<data:bbox framespan="5:6 9:10" x="50" y="5" width="20" height="40"/>'
        action = f'<attribute name="biking"><data:bvalue framespan="3:9" value="{flag}"/></attribute>'
        return f'<object name="PERSON"><attribute name="Location">{spans}</attribute>{action}</object>'

    spaces = 'xmlns="http://lamp.cfar.umd.edu/viper#" xmlns:data="http://lamp.cfar.umd.edu/viperdata#"'
    text = f"<viper {spaces}><data><sourcefile>{person('true')}{person('false')}</sourcefile></data></viper>"
    files = {"boxes/Biking/v_Biking_g01_c01.xgtf": text, "trainlist01.txt": "Biking/v_Biking_g08_c01.avi 3"}
    dataset = read(write(files | {"UCF-101/Biking/v_Biking_g01_c01.avi": 10}))
    assert [tube[1:] for tube in tubes(dataset) if tube[0] == 0] == [
        (None, 0, 2),
        ("Biking", 2, 6),
        ("Biking", 8, 9),
        (None, 9, 10),
    ]
    assert [tube[1:] for tube in tubes(dataset) if tube[0] == 1] == [(None, 0, 6), (None, 8, 10)]
    biking = next(each.track for each in dataset.instances if each.label)
    assert (biking.boxes_at([3, 4])[:, 0].tolist(), dataset.media[0].split()) == ([10, 50], "test")


def test_the_real_jhmdb_pickles(shared):
    whole = read(shared / "jhmdb")
    assert (len(whole.classes), len(whole.media), whole.folds) == (21, 928, 3)
    assert sum(len(each.track.frames) for each in whole.instances) == 31_838
    mini = read(shared / "jhmdb_mini")
    assert (len(mini.subset("train").media), len(mini.subset("test").media), mini.problems) == (36, 18, ())
