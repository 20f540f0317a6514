name: Document symbols
description: Explains each symbol, has that judged and approved, and lists it in a catalog
tags: [docs]
references:
  optional: [architecture, glossary]
defaults:
  maxContextTokens: 60000
steps:
- id: explain
  skill: explain-symbol
  references: [architecture, glossary]
  inputs:
    source: target.source
  approval: true
- id: catalog
  skill: catalog-entry
  inputs:
    name: target.label
    explanation: steps.explain.text
  writes: {type: catalog, document: symbols.md}
