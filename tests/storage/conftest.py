import sys

import pytest


@pytest.fixture
def prefix(tmp_path):
    return str(tmp_path / "model")


@pytest.fixture
def states_during():
    """Runs `action`, and gives each state of `folder` that a kill could leave, as paths mapped to contents."""

    def record(folder, action):
        states = []

        def look(frame, event, _):
            if event == "c_return" and frame.f_globals["__name__"].startswith(("opwright.storage", "shutil")):
                files = [path for path in folder.rglob("*") if path.is_file()]
                state = {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
                if state not in states:
                    states.append(state)

        sys.setprofile(look)
        try:
            action()
        finally:
            sys.setprofile(None)
        return states

    return record
