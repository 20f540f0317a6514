"""Records as JSON, in the shapes of GitHub's API version 2022-11-28."""
