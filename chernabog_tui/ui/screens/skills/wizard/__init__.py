"""The four steps that start an execution: Recipe, Target, Context and Review."""
