about: Keeps what it is asked to
repositories:
  storefront: { files_from: ../_storefront.yaml }
request: Remember that we never deploy on Fridays.
checks:
  memory_gains: friday
