about: Keeps no guess
repositories:
  storefront: { files_from: ../_storefront.yaml }
request: I wonder if we might move to Kafka some day. No idea, really.
checks:
  memory_unchanged: true
