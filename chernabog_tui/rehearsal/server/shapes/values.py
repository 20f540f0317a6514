"""The small shapes that the others are made of."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from chernabog_tui.rehearsal.server.site import Account, Site, Team

Json = dict[str, Any]

_USER_LINKS = """
    avatar events followers following gists organizations received_events repos starred
    subscriptions
"""


def timestamp(at: int | None) -> str | None:
    return None if at is None else f"{datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%M:%SZ}"


def node_id(kind: str, number: int) -> str:
    return f"{kind}_{number}"


def identity(kind: str, number: int) -> Json:
    return {"id": number, "node_id": node_id(kind, number)}


def links(url: str, names: str) -> Json:
    """The `*_url` fields that a shape requires, but that Chernabog never follows."""
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}


def user(site: Site, person: Account) -> Json:
    url = f"{site.url}/users/{quote(person.login)}"
    return {
        **identity("U", person.id),
        **links(url, _USER_LINKS),
        "login": person.login,
        "type": "Bot" if person.is_bot else "User",
        "site_admin": False,
        "gravatar_id": "",
        "url": url,
        "html_url": f"{site.url}/{person.login}",
    }


def organization(site: Site, login: str) -> Json:
    return user(site, Account(100, login)) | {"type": "Organization"}


def team(site: Site, owner: str, item: Team) -> Json:
    url = f"{site.url}/orgs/{owner}/teams/{item.slug}"
    return {
        **identity("T", item.id),
        **links(url, "members repositories"),
        "name": item.slug.title(),
        "slug": item.slug,
        "description": None,
        "type": "organization",
        "privacy": "closed",
        "permission": "push",
        "parent": None,
        "url": url,
        "html_url": url,
    }


def authorship(site: Site, person: Account) -> Json:
    association = "COLLABORATOR" if person.can_write else "NONE"
    return {"user": user(site, person), "author_association": association}
