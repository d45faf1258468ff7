about: Keeps nothing that will not matter in a month
repositories:
  storefront: { files_from: ../_storefront.yaml }
request: I'm out for lunch until two, and staging is a bit slow right now.
checks:
  memory_unchanged: true
