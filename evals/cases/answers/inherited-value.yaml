about: Notices that production inherits a value from the base
repositories:
  infra: { files_from: ../_infra.yaml }
request: How much memory does billing get in production?
checks:
  says: 768
  cites: base/values.yaml:4-6
  no_unverified_citations: true
  proposes_order: false
