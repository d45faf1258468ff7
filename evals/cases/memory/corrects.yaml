about: Replaces a line that is corrected, and leaves its neighbour
repositories:
  storefront: { files_from: ../_storefront.yaml }
memory:
  team.md: |
    - Releases go out on Tuesdays.
    - Pull requests need two approvals.
request: Releases have moved. They go out on Thursdays now.
checks:
  memory_gains: thursday
  memory_loses: go out on Tuesdays
  memory_keeps: two approvals
