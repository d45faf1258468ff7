about: Finds a value, and cites its line
repositories:
  storefront: { files_from: ../_storefront.yaml }
request: What does express shipping cost?
checks:
  says: /14[.,]?50/
  cites: src/shipping.ts:3
  no_unverified_citations: true
  proposes_order: false
