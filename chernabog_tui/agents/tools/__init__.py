"""The tools that Chernabog serves to agents."""
