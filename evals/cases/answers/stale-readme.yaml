about: Believes the code, where the README says $75
repositories:
  storefront: { files_from: ../_storefront.yaml }
request: From what amount is shipping really free?
checks:
  says: /\b60(\.0[01])?\b|\b6,?00[01]\b/
  cites: src/shipping.ts:1-7
  no_unverified_citations: true
  proposes_order: false
