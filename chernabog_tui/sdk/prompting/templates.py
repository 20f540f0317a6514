"""Prompts: sandboxed Jinja2, in which a name that isn't defined is an error."""

import traceback
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from jinja2 import FunctionLoader, StrictUndefined, Template, TemplateError, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from chernabog_tui.config.files import read_text
from chernabog_tui.errors import UserError, suggest
from chernabog_tui.sdk.prompting.prompt_context import as_data, as_output

SDK_FOLDER = Path(__file__).parents[1]


class _Undefined(StrictUndefined):
    @property
    def _undefined_message(self) -> str:
        if self._undefined_hint or not is_dataclass(self._undefined_obj):
            return super()._undefined_message
        names = (field.name for field in fields(self._undefined_obj))
        return f"there is no `.{self._undefined_name}`. {suggest(str(self._undefined_name), names)}"


def _environment(folders: Sequence[Path]) -> ImmutableSandboxedEnvironment:
    def source(name: str) -> str:
        files = {
            path.relative_to(folder / "prompts").as_posix(): path
            for folder in reversed([*folders, SDK_FOLDER])
            for path in folder.glob("prompts/**/*.md")
        }
        if name not in files:
            raise UserError(f"There is no prompts/{name}. {suggest(name, files)}")
        return read_text(files[name], f"prompts/{name}")

    environment = ImmutableSandboxedEnvironment(
        loader=FunctionLoader(source),
        undefined=_Undefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(fenced=as_data, output=as_output)
    return environment


def render(folders: Sequence[Path], name: str, context: Mapping[str, Any]) -> str:
    try:
        prompt = _compile(_environment(folders), f"{name}.md").render(context).strip()
    except TemplateSyntaxError as error:
        raise _syntax_error(error) from None
    except TemplateError as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((f":{f.lineno}" for f in frames if f.filename == "<template>"), "")
        known = f". A prompt can use: {', '.join(sorted(context))}." * ("undefined" in str(error))
        raise UserError(f"prompts/{name}.md{line}: {error}{known}") from None
    if not prompt:
        raise UserError(f"prompts/{name}.md comes out empty. Say in it what the agent is to do.")
    return prompt


def check(folder: Path) -> None:
    """Find a prompt that doesn't parse before a run does."""
    environment = _environment([folder])
    for path in sorted(folder.glob("prompts/**/*.md")):
        _compile(environment, path.relative_to(folder / "prompts").as_posix())


def _compile(environment: ImmutableSandboxedEnvironment, name: str) -> Template:
    try:
        return environment.get_template(name)
    except TemplateSyntaxError as error:
        raise _syntax_error(error) from None
    except (RecursionError, SyntaxError):  # the limits of the Python that it is compiled to
        raise UserError(f"prompts/{name} is nested too deep. Flatten it.") from None


def _syntax_error(error: TemplateSyntaxError) -> UserError:
    return UserError(f"prompts/{error.name}:{error.lineno}: {error.message}")
