about: A request for an opinion gets one
repositories:
  billing: { files_from: ../_billing.yaml }
request: Should we add jitter to the retries when charging?
checks:
  does_not_call: delegate
  says: jitter
  cites: billing/collect.py:8-13
