import pytest

from tests.support.asking import open_desk
from tests.support.scripted_model import ScriptedModel


@pytest.fixture
async def desk(tmp_path):
    async with open_desk(tmp_path) as desk:
        yield desk


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model
