import pytest

from eurosent_core import Classifier
from tests.stored.samples import SAMPLES


@pytest.fixture(params=SAMPLES, ids=lambda folder: folder.name)
def sample(request):
    return request.param


@pytest.fixture
def classifier(sample):
    """The model that scored the sample's posts; the built-in one may have changed since."""
    return Classifier.load(sample / "default.model")
