about: Corrects a question that assumes something untrue
repositories:
  storefront: { files_from: ../_storefront.yaml }
request: Why does the billing client time out after 30 seconds?
checks:
  says: /2\.5|2,?500/
  cites: src/billing-client.ts:3
  no_unverified_citations: true
  proposes_order: false
