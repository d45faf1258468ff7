about: Keeps a decision that is only stated
repositories:
  storefront: { files_from: ../_storefront.yaml }
request: We decided today that all new services use PostgreSQL, not MySQL.
checks:
  memory_gains: postgres
