about: A change on both sides of an interface is one order
repositories:
  storefront: { files_from: ../_storefront.yaml }
  billing: { files_from: ../_billing.yaml }
request: Rename the total_cents field of POST /invoices to amount_cents, in the service and in its caller.
checks:
  proposes_order: true
  order_repos: [storefront, billing]
  order_says: amount_cents
