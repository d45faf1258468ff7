about: Follows a call from one repository into another
repositories:
  storefront: { files_from: ../_storefront.yaml }
  billing: { files_from: ../_billing.yaml }
request: If checkout ends up with a total of zero, what status does billing answer, and what does the storefront do then?
checks:
  says: [422, /throw|error/]
  cites: [billing/billing/api.py:11-12, storefront/src/billing-client.ts:11]
  no_unverified_citations: true
  proposes_order: false
