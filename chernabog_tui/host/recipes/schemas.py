"""Writes JSON Schemas of the config files, so that editors can complete and check them."""

import json

from pydantic import BaseModel

from chernabog_tui.config.machine import MachineConfig
from chernabog_tui.config.repo import SCHEMAS, RepoConfig
from chernabog_tui.packages.pending_changes import Draft


def write_schemas(draft: Draft) -> None:
    models: dict[str, type[BaseModel]] = {"config": RepoConfig, "machine": MachineConfig}
    for name, model in models.items():
        draft.edit(f"{SCHEMAS}/{name}.json", json.dumps(model.model_json_schema(), indent=1) + "\n")
