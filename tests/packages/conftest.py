import os

import pytest

from chernabog_tui.host.recipes.recipe_service import RecipeService
from tests.support.packages import publish


@pytest.fixture
def wheels(tmp_path):
    return tmp_path / "our whéels"


@pytest.fixture
def shop(tmp_path, home):
    (tmp_path / "my répo").mkdir()
    return RecipeService(tmp_path / "my répo", home, os.environ, "acme/app")


@pytest.fixture
def acme(shop, wheels):
    """A workshop with the company's first release installed."""
    publish(wheels, "1.0")
    shop.install("acme-recipes", find_links=wheels)
    return shop
