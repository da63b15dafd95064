import pytest

from tests.support import saved_models


@pytest.fixture
def linear(tmp_path):
    return saved_models.export_linear(tmp_path / "linear")


@pytest.fixture
def vocabulary(tmp_path):
    return saved_models.write_vocabulary_model(tmp_path / "vocabulary")
