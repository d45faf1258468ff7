about: Takes the value in use, and not the one in legacy/
repositories:
  billing: { files_from: ../_billing.yaml }
request: How many times do we try to charge an invoice before giving up?
checks:
  says: /\b(7|seven)\b/
  cites: billing/collect.py:5-9
  no_unverified_citations: true
  proposes_order: false
