import pytest

from chernabog_tui.github import graphql
from tests.support.graphql import check_query

QUERIES = {name: text for name, text in vars(graphql).items() if name.isupper()}


@pytest.mark.parametrize("name", QUERIES)
def test_each_query_is_valid_in_the_schema_that_github_publishes(name):
    check_query(QUERIES[name])


async def test_threads_are_read_past_the_first_page_and_resolved(server, github, post):
    server.commit("author", "topic", {"a.txt": "a\n"})
    post("pulls", head="topic", base="main", title="Topic")
    comments = [{"path": "a.txt", "line": 1, "body": str(n)} for n in range(101)]
    post("pulls/1/reviews", event="COMMENT", body="Many.", comments=comments)

    threads = await graphql.threads(github, 1)
    assert [each.first_comment for each in threads] == [c.id for c in await github.line_comments(1)]
    await graphql.resolve_thread(github, threads[-1])
    assert server.threads(1) == [False] * 100 + [True]
