"""The wizard that starts an execution, in four steps: Recipe, Target, Context and Review."""
