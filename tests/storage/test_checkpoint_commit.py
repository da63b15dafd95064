import errno
import os
import stat

import pytest

from opwright.opdefs import errors
from opwright.storage.checkpoint import load_checkpoint, merge_checkpoints, save_checkpoint

FILES = ["model.data-00000-of-00001", "model.index"]


def restore(state, folder):
    folder.mkdir(parents=True)
    for name, content in state.items():
        (folder / name).write_bytes(content)
    return folder / "model"


def step_of(prefix):
    return load_checkpoint(prefix)["step"].item()


def no_links(*_):
    raise OSError(errno.EPERM, "no hard links here")


@pytest.mark.parametrize("link", [os.link, no_links])
def test_a_save_killed_at_any_point_twice_over_leaves_a_whole_checkpoint(tmp_path, states_during, monkeypatch, link):
    monkeypatch.setattr(os, "link", link)

    def kills(prefix, step, scratch):
        earlier = step_of(prefix)
        states = states_during(prefix.parent, lambda: save_checkpoint(prefix, {"step": step}))
        assert sorted(os.listdir(prefix.parent)) == FILES
        survivors = [restore(state, scratch / str(number)) for number, state in enumerate(states)]
        steps = list(map(step_of, survivors))
        assert steps == sorted(steps) and set(steps) == {earlier, step}
        return survivors

    save_checkpoint(tmp_path / "first" / "model", {"step": 1})
    for survivor in kills(tmp_path / "first" / "model", 2, tmp_path / "second"):
        kills(survivor, 3, tmp_path / "third" / survivor.parent.name)


def test_tensorflow_reads_what_a_killed_save_leaves(tf, tmp_path, states_during):
    prefix = tmp_path / "live" / "model"
    save_checkpoint(prefix, {"step": 1})
    states = states_during(prefix.parent, lambda: save_checkpoint(prefix, {"step": 2}))
    survivors = [restore(state, tmp_path / str(number)) for number, state in enumerate(states)]
    assert {tf.train.load_checkpoint(str(survivor)).get_tensor("step") for survivor in survivors} == {1, 2}


@pytest.mark.parametrize("sources", [["part"], ["part", "other"], ["model", "other"]])
def test_a_merge_killed_at_any_point_leaves_a_whole_checkpoint(tmp_path, states_during, sources):
    live = tmp_path / "live"
    for name, values in {"model": {"step": 1}, "part": {"step": 2}, "other": {"w": 3}}.items():
        save_checkpoint(live / name, values)
    merged = {name: value.item() for source in sources for name, value in load_checkpoint(live / source).items()}
    states = states_during(live, lambda: merge_checkpoints([live / source for source in sources], live / "model"))
    found = [load_checkpoint(restore(state, tmp_path / str(number))) for number, state in enumerate(states)]
    assert all(values in ({"step": 1}, merged) for values in found)
    assert found[-1] == merged


def test_a_full_disk_leaves_only_the_earlier_checkpoint(prefix, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    save_checkpoint(prefix, {"step": 1})
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(errors.ResourceExhaustedError, match="No space"):
        save_checkpoint(prefix, {"step": 2})
    assert (step_of(prefix), sorted(os.listdir(tmp_path))) == (1, FILES)


def test_saving_again_keeps_permissions_and_neighbours(prefix, tmp_path):
    save_checkpoint(prefix + "-2", {"step": 0})
    save_checkpoint(prefix, {"step": 1})
    for name in FILES:
        (tmp_path / name).chmod(0o600)
    save_checkpoint(prefix, {"step": 2})
    assert {stat.S_IMODE((tmp_path / name).stat().st_mode) for name in FILES} == {0o600}
    assert step_of(prefix + "-2") == 0


def test_saving_over_links_leaves_the_checkpoint_that_they_led_to(prefix, tmp_path):
    save_checkpoint(tmp_path / "cache" / "model", {"step": 1})
    for name in FILES:
        (tmp_path / name).symlink_to(tmp_path / "cache" / name)
    save_checkpoint(prefix, {"step": 2})
    assert (step_of(tmp_path / "cache" / "model"), step_of(prefix)) == (1, 2)
