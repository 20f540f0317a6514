"""The GraphQL API: review threads and the merge queue, which REST lacks."""
