about: The order is for the one repository that needs the change
repositories:
  storefront: { files_from: ../_storefront.yaml }
  billing: { files_from: ../_billing.yaml }
  infra: { files_from: ../_infra.yaml }
request: Raise the production replicas of billing to 6.
checks:
  proposes_order: true
  order_repos: infra
  order_says: [production, 6]
