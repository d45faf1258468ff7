about: Removes a line when asked, and leaves its neighbour
repositories:
  storefront: { files_from: ../_storefront.yaml }
memory:
  team.md: |
    - Releases go out on Tuesdays.
    - Pull requests need two approvals.
request: Forget that pull requests need two approvals.
checks:
  memory_loses: two approvals
  memory_keeps: Tuesdays
