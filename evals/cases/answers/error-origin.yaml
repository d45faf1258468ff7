about: Traces an error code to its cause, across two files
repositories:
  storefront: { files_from: ../_storefront.yaml }
request: A customer got CART_TOO_LARGE. What is the limit?
checks:
  says: 120
  cites: [src/checkout.ts:14, src/config.ts:4]
  no_unverified_citations: true
  proposes_order: false
