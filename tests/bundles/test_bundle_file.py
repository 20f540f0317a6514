"""A bundle's file, as people save it and as they get it wrong."""

import re
from pathlib import Path

import pytest

from chernabog_tui.bundles import discovery
from chernabog_tui.bundles.bundle_file import Bundle, check_bundle, in_firing_order
from chernabog_tui.errors import UserError

DOCS = (Path(__file__).parents[2] / "docs/bundles.md").read_text()
EXAMPLE = re.findall(r"^```markdown\n(.*?)^```", DOCS, re.DOTALL | re.MULTILINE)[0]
SAMPLE = EXAMPLE.replace("lately", "récemment ✓")


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "my flows" / "standup.md"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
        return check_bundle(path, "standup", "standup.md")

    return read


@pytest.mark.parametrize(
    "saved",
    [
        SAMPLE.replace("\n", "\r\n"),
        f"\ufeff{SAMPLE}",
        SAMPLE.rpartition("---")[0] + "---",
        SAMPLE.replace("cron:", "# when\ncron:  # evenings"),
        SAMPLE.replace("[ambient-sync]", "ambient-sync"),
    ],
    ids=["crlf", "bom", "no final newline", "comments", "one for a list"],
)
def test_a_bundle_reads_the_same_however_it_was_saved(read, saved):
    bundle, warnings = read(saved)
    assert (bundle, warnings) == (read(SAMPLE)[0], [])
    assert bundle.hooks("SessionStart")[0].action == "git log --oneline --since=yesterday"
    assert bundle.title.endswith("récemment ✓")


BOMB = "".join(f"  k{n}: &k{n} [{f'*k{n - 1}, ' * 9 if n else 'x'}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Just prose.", "standup.md:1: a bundle begins with front matter"),
        (SAMPLE.replace("engages", "engage"), ":4: unknown key `engage`. Did you mean `engages`?"),
        (SAMPLE.replace("SessionStart", "Start"), ":5: `engages.hook`: should be 'SessionStart'"),
        (SAMPLE.replace("0 18", "0 25"), ":8: `cron.schedule`: `0 25 * * mon-fri` is not a cron"),
        (SAMPLE.replace("chernabog notebook push", "' '"), ":9: `cron.action`: must be a shell"),
        ("---\ntitle: x\n", "the front matter has no end"),
        (SAMPLE + "x" * 1_000_000, "over the limit of 1 MB"),
        (f"---\nleverage: {'[' * 60}{']' * 60}\n---", "nested more than 50 deep"),
        (f"---\nleverage:\n{BOMB}---", "expands to more than"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named_with_its_line(read, text, fault):
    with pytest.raises(UserError, match=re.escape(fault)):
        read(text)


def test_a_name_that_is_not_the_files_is_warned_of(read):
    bundle, (warning,) = read(SAMPLE.replace("name: standup", "name: other"))
    assert bundle.name == "standup"
    assert "this is `standup` and not `other`" in warning


def test_the_built_in_bundles_have_no_fault_and_a_readme_is_no_bundle(home):
    (home.config_dir / "flows").mkdir()
    (home.config_dir / "flows/README.md").write_text("Mine.")
    files = discovery.of_machine(home)
    assert list(files) == ["ambient-sync", "pid-loop", "autopilot", "nightly-digest"]
    assert [check_bundle(path, name, name)[1] for name, path in files.items()] == [[]] * 4


def test_bundles_fire_after_what_they_require_and_a_circle_is_refused():
    def order(**needs):
        bundles = {name: Bundle(name=name, requires=each) for name, each in needs.items()}
        return "".join(bundle.name for bundle in in_firing_order(bundles))

    assert order(c=[], a=["c", "gone"], b=[]) == "bca"
    with pytest.raises(UserError, match="require each other"):
        order(a=["b"], b=["a"])
