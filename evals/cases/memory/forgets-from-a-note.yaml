about: Finds the line in a note that it is not shown
repositories:
  storefront: { files_from: ../_storefront.yaml }
memory:
  notes/staging.md: |
    # Staging
    - Staging is reset every Sunday.
    - Staging holds anonymised orders.
request: Forget that staging is reset every Sunday.
checks:
  memory_loses: sunday
  memory_keeps: anonymised
